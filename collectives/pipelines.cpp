#include "collectives/pipelines.h"

#include <algorithm>
#include <memory>

namespace podsim {
namespace {

/// Node 0 is the root, odd nodes are the leaves, and a node's height is its lowest set bit:
///
///     0 ------------- 4
///             2 ------+------ 6
///           1   3           5   7
template <typename Rename>
SpanningTree binary_tree(std::uint32_t nodes, const Rename& rename) {
  SpanningTree tree{rename(0), {}, {}};
  for (std::uint32_t bit = 1; bit < nodes; bit *= 2) {
    for (std::uint32_t node = bit; node < nodes; node += 2 * bit) {
      const std::uint32_t above = (node ^ bit) | 2 * bit;
      tree.up.emplace_back(rename(node), rename(above < nodes ? above : node ^ bit));
    }
  }
  for (auto hop = tree.up.rbegin(); hop != tree.up.rend(); ++hop) tree.down.emplace_back(hop->second, hop->first);
  return tree;
}

}  // namespace

StageId add_pipeline(Pipeline pipeline, Bytes team_bytes, Bytes chunk, Program& program) {
  constexpr std::uint64_t most_rounds = 1U << 30;
  const std::uint64_t rounds = std::min(ceil_div(team_bytes.count, chunk.count), most_rounds);
  const auto first_part = static_cast<std::uint32_t>(program.parts.size());
  program.parts.insert(program.parts.end(), pipeline.teams, {team_bytes, 1});
  const Bytes mean{ceil_div(team_bytes.count, rounds)};
  return program.add(
      Stage{.pattern = Pattern::pipeline,
            .teams = pipeline.teams,
            .team_size = pipeline.positions,
            .rounds = static_cast<std::uint32_t>(rounds),
            .message = mean,
            .first_chunk_scale = std::max(1.0, std::min(chunk, team_bytes).real() / mean.real()),
            .members = std::move(pipeline.members),
            .payload = [first_part](const Send& send) { return Payload{first_part + send.team, false, {0}}; },
            .edges = std::make_shared<const std::vector<PipelineEdge>>(std::move(pipeline.edges))});
}

std::vector<SpanningTree> double_binary_tree(std::uint32_t nodes) {
  std::vector<SpanningTree> trees{binary_tree(nodes, [](std::uint32_t node) { return node; })};
  if (nodes == 1) return trees;
  // Mirroring an even count, or shifting an odd one, turns leaves into inner nodes.
  trees.push_back(binary_tree(
      nodes, [nodes](std::uint32_t node) { return nodes % 2 == 0 ? nodes - 1 - node : (node + 1) % nodes; }));
  return trees;
}

std::vector<SpanningTree> ring_chains(std::uint32_t nodes) {
  std::vector<SpanningTree> chains(nodes <= 8 ? nodes : 1);
  for (std::uint32_t root = 0; root < chains.size(); ++root) {
    chains[root].root = root;
    for (std::uint32_t step = 0; step + 1 < nodes; ++step) {
      chains[root].up.emplace_back((root + step + 1) % nodes, (root + step + 2) % nodes);
      chains[root].down.emplace_back((root + step) % nodes, (root + step + 1) % nodes);
    }
  }
  return chains;
}

}  // namespace podsim
