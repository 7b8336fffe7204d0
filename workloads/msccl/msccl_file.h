// Reads collective algorithms in MSCCL's XML format.
#pragma once

#include <string>
#include <string_view>

#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// Parses an algorithm, orders its steps and verifies it. Throws an InputError that starts with `name`, the file's
/// name.
ChunkAlgorithm parse_msccl(std::string_view text, const std::string& name);

}  // namespace podsim::msccl
