// Pipelined stages, and the trees and chains that they follow between domains.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "collectives/program.h"

namespace podsim {

struct Pipeline {
  std::uint32_t teams = 1;
  std::uint32_t positions = 0;
  std::vector<PipelineEdge> edges;
  std::function<std::vector<Chip>(std::uint32_t team)> members;
};

/// Gives each team its own part of `team_bytes`, which it moves in equal chunks of at most `chunk`.
StageId add_pipeline(Pipeline pipeline, Bytes team_bytes, Bytes chunk, Program& program);

/// How sums travel among some nodes to a root, and results back from it. Each hop comes after those that feed it.
struct SpanningTree {
  using Hop = std::pair<std::uint32_t, std::uint32_t>;

  std::uint32_t root = 0;
  std::vector<Hop> up;
  std::vector<Hop> down;
};

/// Two binary trees in which no node but one is inside both, so each sends the buffer twice at most. One for one node.
std::vector<SpanningTree> double_binary_tree(std::uint32_t nodes);

/// Both phases go the same way round a ring, with a root at each node in turn. Past eight nodes one root loses so
/// little that it stands alone.
std::vector<SpanningTree> ring_chains(std::uint32_t nodes);

}  // namespace podsim
