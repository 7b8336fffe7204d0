// Finds the files of a Chakra trace. A trace has a file for each rank, PREFIX.RANK.et, which may be gzipped.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace podsim::chakra {

/// The paths of one trace's files.
struct ChakraFiles {
  std::filesystem::path prefix;  // the folder and PREFIX
  std::vector<std::filesystem::path> by_rank;
};

/// Finds a trace from its folder, its prefix or any one of its files. Returns nothing if `path` is none of those.
/// Throws an InputError if a rank is missing, or if a folder holds no trace or several.
std::optional<ChakraFiles> find_chakra_files(const std::filesystem::path& path);

/// Finds the JSON file that defines a trace's process groups: PREFIX.json, or else comm_group*.json in the same folder.
std::optional<std::filesystem::path> find_group_file(const ChakraFiles& files);

}  // namespace podsim::chakra
