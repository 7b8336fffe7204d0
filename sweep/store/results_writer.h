// Writes a results file in HDF5. docs/results.md gives the layout. The file holds no time stamps.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/files/output_file.h"
#include "core/table.h"
#include "topology/fabric.h"
#include "workloads/workload.h"

namespace podsim {

/// Returns a row's detail as a small, compressed HDF5 file in memory, which is later copied into the results file as it
/// is. Call it from one thread at a time.
std::string pack_detail(const Fabric& fabric, const RowResult& result, const RunSettings& settings);

/// A column of numbers in a table of detail.
struct DetailColumn {
  std::string name;
  std::string unit;
  std::function<double(std::size_t line)> value;
  bool is_whole = false;  // whether it is stored as integers
};

struct DetailTable {
  std::string name;
  std::size_t lines = 0;
  std::vector<DetailColumn> columns;
};

/// The same as `pack_detail`, for a row whose detail is not that of a fabric.
std::string pack_tables(const std::vector<DetailTable>& tables);

/// What goes into a results file.
struct StoredResults {
  const Table& rows;
  std::string identity;                                     // of the study, which `--resume` compares
  std::function<std::string(std::size_t row)> scenario_of;  // returns TOML; called from `threads` threads at once
  int threads = 1;
  std::function<std::string(std::size_t row)> detail_of;  // returns what `pack_detail` gave, or nothing
};

/// Until this succeeds, whatever is at the output's path stays as it was. A failed write is a RunError.
void write_results(OutputFile& output, const StoredResults& results);

}  // namespace podsim
