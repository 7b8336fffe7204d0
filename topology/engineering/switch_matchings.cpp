#include "topology/engineering/switch_matchings.h"

#include <algorithm>
#include <array>

#include "core/hash.h"

namespace podsim {
namespace {

using PeerLists = std::vector<SwitchMatchings::Peers>;

void remove_peer(SwitchMatchings::Peers& peers, std::uint32_t peer) { peers.erase(std::ranges::find(peers, peer)); }

/// Directs the circuits along trails, first from the blocks that have an odd number. Returns each block's circuits out,
/// and those in, which differ in number by at most one.
std::array<PeerLists, 2> directed_along_trails(PeerLists left) {
  std::array<PeerLists, 2> directed{PeerLists(left.size()), PeerLists(left.size())};
  for (const bool only_odd : {true, false}) {
    for (std::uint32_t start = 0; start < left.size(); ++start) {
      if (only_odd && left[start].size() % 2 == 0) continue;
      for (std::uint32_t at = start; !left[at].empty();) {
        const std::uint32_t next = left[at].back();
        left[at].pop_back();
        remove_peer(left[next], at);
        directed[0][at].push_back(next);
        directed[1][next].push_back(at);
        at = next;
      }
    }
  }
  return directed;
}

/// In the search for a chain, a block that has one circuit too many on one of the two switches.
struct ChainStep {
  std::uint32_t block;
  std::uint32_t side;  // 0 for switch a
  std::size_t before;  // the step from which it got that circuit
};

/// Returns whether the chain that ends at `last` has already moved a circuit between that step's block and `peer` off
/// the same switch.
bool chain_has_moved(const std::vector<ChainStep>& steps, std::size_t last, std::uint32_t peer) {
  for (std::size_t at = last; at != 0; at = steps[at].before) {
    const ChainStep& before = steps[steps[at].before];
    if (steps[at].block == steps[last].block && before.block == peer && before.side == steps[last].side) return true;
  }
  return false;
}

}  // namespace

SwitchMatchings::SwitchMatchings(std::uint32_t blocks, std::vector<std::uint32_t> shares)
    : shares_(std::move(shares)), peers_(shares_.size(), Graph(blocks)) {}

void SwitchMatchings::connect(std::uint32_t ocs, std::uint32_t one, std::uint32_t other) {
  peers_[ocs][one].push_back(other);
  peers_[ocs][other].push_back(one);
}

void SwitchMatchings::disconnect(std::uint32_t ocs, std::uint32_t one, std::uint32_t other) {
  remove_peer(peers_[ocs][one], other);
  remove_peer(peers_[ocs][other], one);
}

std::vector<std::uint32_t> SwitchMatchings::open_switches(std::uint32_t block) const {
  std::vector<std::uint32_t> open;
  for (std::uint32_t ocs = 0; ocs < switches() && open.size() < 3; ++ocs) {
    if (has_room(ocs, block)) open.push_back(ocs);
  }
  return open;
}

bool SwitchMatchings::insert_by_chain(std::uint32_t one, std::uint32_t other, std::uint32_t a, std::uint32_t b,
                                      const Graph& on_a, const Graph& on_b) {
  const std::array<std::uint32_t, 2> ocs{a, b};
  const std::array<std::uint32_t, 2> ends{one, other};  // each keeps a port of its switch for the new circuit
  const auto fits = [&](const ChainStep& step) {
    return peers(ocs.at(step.side), step.block).size() + (step.block == ends.at(step.side) ? 1 : 0) <
           shares_[ocs.at(step.side)];
  };
  std::vector<ChainStep> steps{{other, 0, 0}};
  std::vector<bool> seen(2 * on_a.size());
  seen[2 * std::size_t{other}] = true;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const ChainStep step = steps[at];
    if (fits(step)) {
      for (; at != 0; at = steps[at].before) {
        const ChainStep& before = steps[steps[at].before];
        disconnect(ocs.at(before.side), before.block, steps[at].block);
        connect(ocs.at(steps[at].side), before.block, steps[at].block);
      }
      connect(a, one, other);
      return true;
    }
    for (const std::uint32_t peer : (step.side == 0 ? on_a : on_b)[step.block]) {
      const std::size_t state = 2 * std::size_t{peer} + 1 - step.side;
      if (seen[state]) continue;
      if (chain_has_moved(steps, at, peer) && std::ranges::count(peers(ocs.at(step.side), step.block), peer) < 2)
        continue;
      seen[state] = true;
      steps.push_back({peer, 1 - step.side, at});
    }
  }
  return false;
}

bool SwitchMatchings::insert_by_any_chain(std::uint32_t one, std::uint32_t other) {
  for (const std::uint32_t a : open_switches(one)) {
    for (const std::uint32_t b : open_switches(other)) {
      if (a == b) {
        connect(a, one, other);
        return true;
      }
      if (insert_by_chain(one, other, a, b, peers_[a], peers_[b])) return true;
      if (shares_[a] % 2 == 1 || shares_[b] % 2 == 1) continue;
      const auto on_a = directed_along_trails(peers_[a]);
      const auto on_b = directed_along_trails(peers_[b]);
      for (std::size_t way = 0; way < 4; ++way) {
        if (insert_by_chain(one, other, a, b, on_a.at(way / 2), on_b.at(way % 2))) return true;
      }
    }
  }
  return false;
}

// Where no chain exists, the circuit takes the place of a random one, which is then inserted in its turn.
bool SwitchMatchings::insert(std::uint32_t one, std::uint32_t other) {
  constexpr std::size_t most_evictions = 200;
  std::vector<std::array<std::uint32_t, 4>> evictions;  // the switch, the new circuit's blocks, and the evicted block
  while (evictions.size() < most_evictions) {
    if (insert_by_any_chain(one, other)) return true;
    const std::uint64_t bits = hash(hash(one, other), evictions.size());
    if (bits % 2 == 1) std::swap(one, other);
    const std::vector<std::uint32_t> open = open_switches(one);
    const std::uint32_t ocs = open[(bits >> 8) % open.size()];
    const std::uint32_t evicted = peers(ocs, other)[(bits >> 32) % peers(ocs, other).size()];
    disconnect(ocs, other, evicted);
    connect(ocs, one, other);
    evictions.push_back({ocs, one, other, evicted});
    one = evicted;
  }
  for (; !evictions.empty(); evictions.pop_back()) {
    const auto& undone = evictions.back();
    disconnect(undone[0], undone[1], undone[2]);
    connect(undone[0], undone[2], undone[3]);
  }
  return false;
}

}  // namespace podsim
