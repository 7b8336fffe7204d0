#include "topology/imported/relays.h"

#include <algorithm>
#include <optional>

#include "topology/unrouted_pair.h"

namespace podsim {
namespace {

/// Returns the chip that relays for `member`, among those of its domain that `can_relay` accepts. The domain's other
/// chips are dealt to the relays in turn, so that each relay serves as many.
template <typename Accept>
std::optional<Chip> relay_in_domain(const ImportedGraph& graph, Chip member, const Accept& can_relay) {
  const Chip first = member - member % graph.domain_chips;
  boost::container::small_vector<Chip, 16> relays;
  std::uint32_t turn = 0;
  for (Chip chip = first; chip < std::min(first + graph.domain_chips, graph.chips()); ++chip) {
    if (can_relay(chip)) {
      relays.push_back(chip);
    } else if (chip < member) {
      ++turn;
    }
  }
  return relays.empty() ? std::nullopt : std::optional(relays[turn % relays.size()]);
}

}  // namespace

RouteLeg first_leg(const ImportedGraph& graph, const ShortestPaths& scale_out, Chip from, Chip to) {
  if (from / graph.domain_chips == to / graph.domain_chips) return {Tier::scale_up, to};
  if (scale_out.has_route(from, to)) return {Tier::scale_out, to};
  if (const auto exit = relay_in_domain(graph, from, [&](Chip chip) { return scale_out.has_route(chip, to); }))
    return {Tier::scale_up, *exit};
  const auto entry_from = [&](Chip exit) {
    return relay_in_domain(graph, to, [&](Chip chip) { return scale_out.has_route(exit, chip); });
  };
  if (const auto entry = entry_from(from)) return {Tier::scale_out, *entry};
  if (const auto exit = relay_in_domain(graph, from, [&](Chip chip) { return entry_from(chip).has_value(); }))
    return {Tier::scale_up, *exit};
  throw UnroutedPair("chip{} must talk to chip{}, but the graph has no route between them", from, to);
}

}  // namespace podsim
