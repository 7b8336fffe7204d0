// All-reduce in switches that add and multicast (NVLS). Each chip owns a part of the buffer. All chips send that part
// to the switch, the sum goes to its owner, and the owner sends the result back through the switch to all: S (1 + 1/n)
// bytes each way. Across domains the owners of a part add their sums in between, over a tree or a ring, all in one
// pipeline.
#include <algorithm>

#include "collectives/algorithms.h"
#include "collectives/channels.h"
#include "collectives/pipelines.h"

namespace podsim {
namespace {

constexpr std::uint32_t most_domain_chips = 1024;
constexpr std::uint64_t smallest_part = 8192;

/// The pipeline has a position for each chip as a sender, then one for each chip as a receiver, and then these four for
/// each domain.
enum DomainPosition : std::uint8_t {
  adding_switch,
  owner_with_sum,
  owner_with_result,
  multicasting_switch,
  positions_per_domain
};

std::uint32_t position_of(const GroupLayout& layout, std::uint32_t domain, DomainPosition position) {
  return 2 * layout.chips + domain * positions_per_domain + position;
}

std::vector<PipelineEdge> edges_of(const GroupLayout& layout, const SpanningTree& across) {
  const auto at = [&](std::uint32_t domain, DomainPosition position) { return position_of(layout, domain, position); };
  const auto result_at = [&](std::uint32_t domain) {
    return at(domain, domain == across.root ? owner_with_sum : owner_with_result);
  };
  std::vector<PipelineEdge> edges;
  edges.reserve(2 * std::size_t{layout.chips});
  for (Chip chip = 0; chip < layout.chips; ++chip) {
    edges.push_back({chip, at(chip / layout.domain_chips, adding_switch), true});
  }
  for (std::uint32_t domain = 0; domain < layout.domains(); ++domain) {
    edges.push_back({at(domain, adding_switch), at(domain, owner_with_sum), false, true, domain * layout.domain_chips});
  }
  for (const SpanningTree::Hop& hop : across.up) {
    edges.push_back({at(hop.first, owner_with_sum), at(hop.second, owner_with_sum), true});
  }
  for (const SpanningTree::Hop& hop : across.down)
    edges.push_back({result_at(hop.first), result_at(hop.second), false});
  for (std::uint32_t domain = 0; domain < layout.domains(); ++domain) {
    edges.push_back({result_at(domain), at(domain, multicasting_switch), false});
  }
  for (Chip chip = 0; chip < layout.chips; ++chip) {
    edges.push_back({at(chip / layout.domain_chips, multicasting_switch), layout.chips + chip, false});
  }
  return edges;
}

std::vector<Chip> members_of(const GroupLayout& layout, std::uint32_t team) {
  std::vector<Chip> members(position_of(layout, layout.domains(), adding_switch));
  for (Chip chip = 0; chip < layout.chips; ++chip) members[chip] = members[layout.chips + chip] = chip;
  for (std::uint32_t domain = 0; domain < layout.domains(); ++domain) {
    const Chip first = domain * layout.domain_chips;
    const Chip owner = first + team % std::min(layout.domain_chips, layout.chips - first);
    std::ranges::copy(std::array{owner | switch_above, owner, owner, owner | switch_above},
                      &members[position_of(layout, domain, adding_switch)]);
  }
  return members;
}

Program build_in_switch(const Request& request, const std::vector<SpanningTree>& ways_across) {
  const GroupLayout& layout = request.layout;
  const auto owners = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(request.size.count / ways_across.size() / smallest_part, 1, layout.domain_chips));
  // Every owner has all the channels for its own part.
  const Channels channels(request);
  const auto ways = static_cast<double>(ways_across.size());
  const Bytes of_a_team{ceil_div<std::uint64_t>(request.size.count, owners * ways_across.size())};
  ConnectionRates rates{};
  channels.share_nic_in_tree(rates);
  rates[index_of(Tier::scale_up)] = channels.share_of_send_rate(owners + 1);

  Program program;
  for (const SpanningTree& across : ways_across) {
    add_pipeline({owners, position_of(layout, layout.domains(), adding_switch), edges_of(layout, across),
                  [layout](std::uint32_t team) { return members_of(layout, team); }},
                 of_a_team, channels.chunk(ways, of_a_team), program);
    program.stages.back().costs.connection_rate = rates;
  }
  return program;
}

Program build_with_tree(const Request& request) {
  return build_in_switch(request, double_binary_tree(request.layout.domains()));
}
Program build_with_ring(const Request& request) {
  return build_in_switch(request, ring_chains(request.layout.domains()));
}

std::string_view why_no_in_switch(const GroupLayout& layout) {
  if (!layout.switches_reduce) {
    return "it needs switches that add (scale_up.switches_reduce), and as many ranks in each domain but the last";
  }
  if (layout.domain_chips == 1 && layout.chips > 1) return "no two ranks share a switch";
  return layout.domain_chips > most_domain_chips ? "it takes domains of up to 1,024 ranks" : "";
}

std::string_view why_no_in_switch_ring(const GroupLayout& layout) {
  return why_no_in_switch(layout).empty() && layout.domains() == 1 ? "the ranks fit one domain"
                                                                   : why_no_in_switch(layout);
}

}  // namespace

std::vector<Algorithm> in_switch_algorithms() {
  return {
      {"in-switch", Collective::all_reduce, build_with_tree, why_no_in_switch, ProtocolFamily::in_switch},
      {"in-switch-ring", Collective::all_reduce, build_with_ring, why_no_in_switch_ring, ProtocolFamily::in_switch}};
}

}  // namespace podsim
