// Writes a results file in HDF5. docs/results.md gives the layout. The file holds no time stamps.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "core/files/output_file.h"
#include "core/table.h"
#include "topology/fabric.h"
#include "workloads/workload.h"

namespace podsim {

/// Returns a row's detail as a small, compressed HDF5 file in memory, which is later copied into the results file as it
/// is. Call it from one thread at a time.
std::string pack_detail(const Fabric& fabric, const RowResult& result, const RunSettings& settings);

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
