// A Chakra trace is a file for each rank, PREFIX.RANK.et, which may be gzipped.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace podsim::chakra {

struct ChakraFiles {
  std::filesystem::path prefix;
  std::vector<std::filesystem::path> by_rank;
};

/// From their folder, their prefix or any one of them. Nothing if the path is none of those. Throws an InputError if a
/// rank is missing, or a folder holds no trace or several.
std::optional<ChakraFiles> find_chakra_files(const std::filesystem::path& path);

/// The JSON file that defines its process groups: PREFIX.json, or else comm_group*.json beside it.
std::optional<std::filesystem::path> find_group_file(const ChakraFiles& files);

}  // namespace podsim::chakra
