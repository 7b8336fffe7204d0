#include "topology/engineering/switch_assignment.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/units.h"
#include "topology/engineering/circuit_counts.h"
#include "topology/engineering/switch_matchings.h"

namespace podsim {
namespace {

/// Over all blocks. The file of their circuits is then within the limit on a configuration file.
constexpr std::uint64_t most_optical_ports = 1U << 18;

/// Returns a block's ports by switch.
std::vector<std::vector<std::uint32_t>> ports_by_switch(const OpticalLayer& layer) {
  std::vector<std::vector<std::uint32_t>> ports(layer.switches());
  for (std::uint32_t port = 0; port < layer.ports_per_block; ++port) ports[layer.switch_of(port)].push_back(port);
  return ports;
}

/// Changes old circuits into the wanted ones. A circuit that is no longer wanted stays until its port is needed, so
/// that the freed ports are on the switches where new circuits can use them.
class Rewiring {
 public:
  Rewiring(const CircuitCounts& wanted, const SwitchSettings& old, std::vector<std::uint32_t> shares)
      : wanted_(wanted), counts_(old.counts()), matchings_(old.layer.blocks, std::move(shares)) {
    for (const BlockCircuit& circuit : old.circuits)
      matchings_.connect(old.layer.switch_of(circuit.from.port), circuit.from.block, circuit.to.block);
  }

  SwitchMatchings run() {
    std::vector<Missing> waiting;
    for (const Missing& circuit : missing_circuits()) {
      if (!place_without_moving(circuit.low, circuit.high)) waiting.push_back(circuit);
    }
    for (std::uint32_t ocs = 0; ocs < matchings_.switches(); ++ocs) {
      for (std::uint32_t block = 0; block < wanted_.blocks(); ++block) {
        while (const auto peer = unwanted_peer(ocs, block)) drop(ocs, block, *peer);
      }
    }
    for (const Missing& circuit : waiting) matchings_.insert(circuit.low, circuit.high);
    return matchings_;
  }

 private:
  struct Missing {
    std::uint32_t number;  // among the circuits of its pair
    std::uint32_t low;
    std::uint32_t high;
  };

  /// Every pair's first circuit comes before any pair's second. A pair's circuits are then spread over the switches,
  /// and one that finds no place is from a pair that has many.
  std::vector<Missing> missing_circuits() const {
    std::vector<Missing> missing;
    for_each_unordered_pair(wanted_.blocks(), [&](std::uint32_t low, std::uint32_t high) {
      for (std::uint32_t number = counts_(low, high); number < wanted_(low, high); ++number)
        missing.push_back({number, low, high});
    });
    std::ranges::stable_sort(missing, {}, &Missing::number);
    return missing;
  }

  std::optional<std::uint32_t> unwanted_peer(std::uint32_t ocs, std::uint32_t block) const {
    for (const std::uint32_t peer : matchings_.peers(ocs, block)) {
      if (counts_(block, peer) > wanted_(block, peer)) return peer;
    }
    return std::nullopt;
  }

  void drop(std::uint32_t ocs, std::uint32_t one, std::uint32_t other) {
    matchings_.disconnect(ocs, one, other);
    add_circuits(counts_, one, other, -1);
  }

  /// Takes the first switch on which the fewest unwanted circuits must make room.
  bool place_without_moving(std::uint32_t one, std::uint32_t other) {
    constexpr int impossible = 3;
    const auto drops = [&](std::uint32_t ocs, std::uint32_t block) {
      if (matchings_.has_room(ocs, block)) return 0;
      return unwanted_peer(ocs, block) ? 1 : impossible;
    };
    std::pair<int, std::uint32_t> best{impossible, 0};
    for (std::uint32_t ocs = 0; ocs < matchings_.switches() && best.first > 0; ++ocs) {
      if (const int first = drops(ocs, one); first < best.first)
        best = std::min(best, {first + drops(ocs, other), ocs});
    }
    if (best.first == impossible) return false;
    const std::uint32_t ocs = best.second;
    for (const std::uint32_t block : {one, other}) {
      if (!matchings_.has_room(ocs, block)) drop(ocs, block, unwanted_peer(ocs, block).value());
    }
    matchings_.connect(ocs, one, other);
    return true;
  }

  const CircuitCounts& wanted_;
  CircuitCounts counts_;  // of the old circuits that remain
  SwitchMatchings matchings_;
};

}  // namespace

std::uint32_t OpticalLayer::switches() const { return ceil_div(ports_per_block, ocs_ports / blocks); }

std::uint32_t OpticalLayer::switch_of(std::uint32_t port) const {
  const bool in_twos = ports_per_block <= switches() * (ocs_ports / blocks / 2 * 2);
  return (in_twos ? port / 2 : port) % switches();
}

CircuitCounts SwitchSettings::counts() const {
  CircuitCounts between(layer.blocks);
  for (const BlockCircuit& circuit : circuits) add_circuits(between, circuit.from.block, circuit.to.block, 1);
  return between;
}

void check_layer(const OpticalLayer& layer) {
  if (layer.blocks < 2 || layer.blocks > most_blocks)
    throw InputError("optical switches join from 2 to {} blocks, not {}", most_blocks, format_count(layer.blocks));
  if (layer.ocs_ports < layer.blocks) {
    throw InputError("ocs_ports is {}, but a switch needs a port for each of the {} blocks", layer.ocs_ports,
                     layer.blocks);
  }
  if (layer.ports_per_block == 0 || layer.ports_per_block > most_optical_ports / layer.blocks) {
    throw InputError("ports_per_block is {}, but the switches of {} blocks can be set for 1 to {}",
                     format_count(layer.ports_per_block), layer.blocks,
                     format_count(most_optical_ports / layer.blocks));
  }
}

SwitchSettings assign_to_switches(const CircuitCounts& wanted, const SwitchSettings& old) {
  const OpticalLayer& layer = old.layer;
  check_layer(layer);
  const auto ports = ports_by_switch(layer);
  std::vector<std::uint32_t> shares;
  shares.reserve(ports.size());
  for (const auto& on_switch : ports) shares.push_back(static_cast<std::uint32_t>(on_switch.size()));
  SwitchMatchings unset = Rewiring(wanted, old, shares).run();

  SwitchSettings settings{layer, {}};
  std::vector<std::vector<bool>> is_taken(layer.blocks, std::vector<bool>(layer.ports_per_block));
  for (const BlockCircuit& circuit : old.circuits) {
    const std::uint32_t ocs = layer.switch_of(circuit.from.port);
    if (std::ranges::count(unset.peers(ocs, circuit.from.block), circuit.to.block) == 0) continue;
    unset.disconnect(ocs, circuit.from.block, circuit.to.block);
    settings.circuits.push_back(circuit);
    is_taken[circuit.from.block][circuit.from.port] = is_taken[circuit.to.block][circuit.to.port] = true;
  }
  for (std::uint32_t ocs = 0; ocs < unset.switches(); ++ocs) {
    std::vector<std::size_t> next(layer.blocks);  // by block, the first of the switch's ports that may be free
    const auto take_port = [&](std::uint32_t block) {
      while (is_taken[block][ports[ocs].at(next[block])]) ++next[block];
      return BlockPort{block, ports[ocs][next[block]++]};
    };
    for (std::uint32_t block = 0; block < layer.blocks; ++block) {
      for (const std::uint32_t peer : unset.peers(ocs, block)) {
        if (block < peer) settings.circuits.push_back({take_port(block), take_port(peer)});
      }
    }
  }
  std::ranges::sort(settings.circuits);
  return settings;
}

std::size_t moved_circuits(const SwitchSettings& before, const SwitchSettings& after) {
  std::vector<BlockCircuit> moved;
  std::ranges::set_difference(after.circuits, before.circuits, std::back_inserter(moved));
  return moved.size();
}

}  // namespace podsim
