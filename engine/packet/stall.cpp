#include "engine/packet/stall.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

namespace podsim {
namespace {

std::optional<LinkId> blocked_link_of(const NetworkState& net, Node node) {
  for (const LinkId link : net.fabric.links_from(node)) {
    if (!net.ports[link].idle()) return link;
  }
  return std::nullopt;
}

/// Follows blocked links, each to a blocked link of the node that it leads to. Returns the cycle if they form one, and
/// otherwise the whole chain.
std::vector<LinkId> chain_of_waits(const NetworkState& net) {
  std::optional<LinkId> link;
  for (Node node = 0; node < net.fabric.nodes() && !link; ++node) link = blocked_link_of(net, node);
  std::vector<LinkId> chain;
  for (; link; link = blocked_link_of(net, net.fabric.link(*link).target)) {
    if (const auto seen = std::ranges::find(chain, *link); seen != chain.end()) return {seen, chain.end()};
    chain.push_back(*link);
  }
  return chain;
}

}  // namespace

std::string describe_stall(const NetworkState& net, std::string_view waiting) {
  constexpr std::size_t most_named = 8;
  const Fabric& fabric = net.fabric;
  const std::vector<LinkId> chain = chain_of_waits(net);
  const bool pfc = !chain.empty() && net.ports[chain.front()].xoff_received;
  std::string text = fmt::format("{}: {}", pfc ? "PFC deadlock" : "the network stalled", waiting);
  for (std::size_t index = 0; index < std::min(chain.size(), most_named); ++index) {
    text += fmt::format("{} {} {} {}", index == 0 ? ";" : ",", fabric.node_name(fabric.source(chain[index])),
                        pfc ? "is paused by" : "waits for credits from",
                        fabric.node_name(fabric.link(chain[index]).target));
  }
  return chain.size() > most_named ? text + ", and so on" : text;
}

}  // namespace podsim
