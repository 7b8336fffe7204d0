// Writes a results file. docs/results.md gives the layout. It holds no time stamps.
#pragma once

#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <string>

#include "core/table.h"
#include "io/hdf5.h"
#include "io/output_file.h"
#include "study/row.h"
#include "topology/fabric.h"

namespace podsim {

/// Until `finish` succeeds, whatever is at the path stays as it was. A failed write is a RunError.
class ResultsWriter {
 public:
  /// Throws an InputError if the path cannot be written.
  ResultsWriter(const std::filesystem::path& path, bool replace);

  /// A failure here is kept for `finish`, so that the rows still to come are not lost with it.
  void add_detail(std::size_t row, const Fabric& fabric, const RowResult& result);
  void finish(const Table& results, const std::function<std::string(std::size_t row)>& scenario_of);

 private:
  void write_detail(std::size_t row, const Fabric& fabric, const RowResult& result);

  OutputFile output_;
  hdf5::Handle file_;
  std::exception_ptr failure_;
};

}  // namespace podsim
