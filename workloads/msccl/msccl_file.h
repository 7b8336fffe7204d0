#pragma once

#include <string>
#include <string_view>

#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// An algorithm in MSCCL's XML, ordered and verified. Throws an InputError that starts with `name`.
ChunkAlgorithm parse_msccl(std::string_view text, const std::string& name);

}  // namespace podsim::msccl
