// Reads HDF5 results files. Any fault in a file is reported as an InputError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "core/table.h"

namespace podsim {

/// Returns every column of the group /runs except "scenario", in the order written.
Table read_results(const std::filesystem::path& path);

/// Returns the identity of the study that the file holds, or an empty string if the file does not record it.
std::string read_stored_study(const std::filesystem::path& path);

/// Returns the text of one row's "scenario" column, which holds the settings of that row. Rows count from 0.
std::string read_stored_scenario(const std::filesystem::path& path, std::size_t row);

}  // namespace podsim
