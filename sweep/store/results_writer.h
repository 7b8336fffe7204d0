// Writes a results file. docs/results.md gives the layout. It holds no time stamps.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "core/files/output_file.h"
#include "core/table.h"
#include "sweep/row.h"
#include "topology/fabric.h"

namespace podsim {

/// A row's detail as a small HDF5 file in memory, compressed, which is later copied into the results file as it is.
/// From one thread at a time.
std::string pack_detail(const Fabric& fabric, const RowResult& result);

struct StoredResults {
  const Table& rows;
  std::string study;                                        // its identity
  std::function<std::string(std::size_t row)> scenario_of;  // called from `threads` threads at once
  int threads = 1;
  std::function<std::string(std::size_t row)> detail_of;  // packed, or empty
};

/// Until it succeeds, whatever is at the path stays as it was. A failed write is a RunError.
void write_results(OutputFile& output, const StoredResults& results);

}  // namespace podsim
