// Pipelined stages, and the trees and chains that they follow between domains.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "collectives/program.h"

namespace podsim {

/// The shape of a pipeline stage: teams that each pass chunks along the same edges.
struct Pipeline {
  std::uint32_t teams = 1;
  std::uint32_t positions = 0;                                   // in each team; a chip may hold several
  std::vector<PipelineEdge> edges;                               // each listed after the edges that feed it
  std::function<std::vector<Chip>(std::uint32_t team)> members;  // a team's chips, by position
};

/// Adds a pipeline stage to a program. Each team gets its own part of `team_bytes`, which it moves in chunks of
/// at most `chunk`.
StageId add_pipeline(Pipeline pipeline, Bytes team_bytes, Bytes chunk, Program& program);

/// How partial sums travel from numbered nodes to a root, and how the result travels back. In both lists, each hop
/// comes after those that feed it.
struct SpanningTree {
  using Hop = std::pair<std::uint32_t, std::uint32_t>;  // a sending node and a receiving node

  std::uint32_t root = 0;
  std::vector<Hop> up;    // the reduction towards the root
  std::vector<Hop> down;  // the broadcast from the root
};

/// Two binary trees in which at most one node is an inner node of both, so that a node sends the buffer at most twice.
/// For a single node there is one tree.
std::vector<SpanningTree> double_binary_tree(std::uint32_t nodes);

/// Chains in which the reduction and the broadcast go the same way round a ring, one rooted at each node. Past eight
/// nodes there is only one chain, since a single root then costs little.
std::vector<SpanningTree> ring_chains(std::uint32_t nodes);

}  // namespace podsim
