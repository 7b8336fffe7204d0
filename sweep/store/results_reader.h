// Reads results files. Whatever is wrong with one is an InputError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "core/table.h"

namespace podsim {

/// Every column of /runs but the scenarios, in the order written.
Table read_results(const std::filesystem::path& path);

/// The identity of the study that it holds, or nothing if it does not say.
std::string read_stored_study(const std::filesystem::path& path);

std::string read_stored_scenario(const std::filesystem::path& path, std::size_t row);

}  // namespace podsim
