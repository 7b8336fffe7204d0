// Pipelined all-reduce up and down a double binary tree (Sanders, Speck and Träff, 2009). The trees' nodes are domains,
// each reduced along a chain to the chip whose NIC serves that path. A single domain's nodes are its chips, unless the
// library keeps to chains.
#include "collectives/algorithms.h"
#include "collectives/channels.h"
#include "collectives/domain_paths.h"
#include "collectives/pipelines.h"

namespace podsim {
namespace {

constexpr std::uint32_t most_paths = 128;
constexpr std::uint64_t smallest_tree_part = 8192;

/// The pipeline's edges for a tree whose nodes are chains of `chain` members. Member i has position i on the way up,
/// and ranks + i on the way down.
std::vector<PipelineEdge> edges_of(const SpanningTree& tree, std::uint32_t ranks, std::uint32_t chain) {
  const auto result_at = [&](std::uint32_t member) { return member == tree.root * chain ? member : ranks + member; };
  std::vector<PipelineEdge> edges;
  for (std::uint32_t member = ranks - 1; member > 0; --member) {
    if (member % chain != 0) edges.push_back({member, member - 1, true});
  }
  for (const SpanningTree::Hop& hop : tree.up) edges.push_back({hop.first * chain, hop.second * chain, true});
  for (const SpanningTree::Hop& hop : tree.down) {
    edges.push_back({result_at(hop.first * chain), ranks + hop.second * chain, false});
  }
  for (std::uint32_t member = 1; member < ranks; ++member) {
    if (member % chain != 0) edges.push_back({result_at(member - 1), ranks + member, false});
  }
  return edges;
}

Program build_tree(const Request& request) {
  const GroupLayout& layout = request.layout;
  const std::uint32_t chain = layout.domains() > 1 || request.library.chained_trees ? layout.domain_chips : 1;
  const std::vector<SpanningTree> trees = double_binary_tree(ceil_div(layout.chips, chain));
  const DomainPaths paths(layout, chain == 1 ? 1 : most_paths);
  const Channels channels(request);
  const auto tree_count = static_cast<std::uint32_t>(trees.size());
  const std::uint32_t count =
      paths.count(channels.paths(tree_count, request.size.count / tree_count / smallest_tree_part));
  const std::uint32_t teams = count * tree_count;
  const Bytes of_a_team{ceil_div<std::uint64_t>(request.size.count, teams)};
  ConnectionRates rates = channels.rates(teams);
  channels.share_nic_in_tree(rates);
  const auto members = [paths](std::uint32_t path) {
    const std::vector<Chip> once = paths.members(path, false);
    std::vector<Chip> twice = once;
    twice.insert(twice.end(), once.begin(), once.end());
    return twice;
  };
  Program program;
  for (const SpanningTree& tree : trees) {
    add_pipeline({count, 2 * layout.chips, edges_of(tree, layout.chips, chain), members}, of_a_team,
                 channels.chunk(teams, of_a_team), program);
    program.stages.back().costs.connection_rate = rates;
  }
  return program;
}

}  // namespace

std::vector<Algorithm> tree_algorithms() { return {{"tree", Collective::all_reduce, build_tree}}; }

}  // namespace podsim
