// A direct-connect network, as in Google's Jupiter: blocks without spines, joined by circuits through optical switches.
//
//   chips --- leaf0 ===== leaf1 --- chips      A block is one non-blocking node. A circuit is one link, since an
//                 \\     //                    optical switch only reflects light.
//                  leaf2 --- chips
//
// Packets are dealt over the paths between two blocks by the weights of circuit_plan.h, and over a hop's circuits by
// their rates. A packet that goes from one circuit to another takes the second virtual channel, which leads only to a
// NIC, so no cycle of buffers can form.
#include <limits>
#include <map>
#include <mutex>
#include <numeric>

#include "topology/circuit_plan.h"
#include "topology/cut_off.h"
#include "topology/direct_connect_layout.h"
#include "topology/fabric.h"
#include "topology/scale_out/registry.h"
#include "topology/unrouted_pair.h"

namespace podsim {
namespace {

// From the lowest bits, a route is one more than the destination, and then one more than the port of each circuit left.
constexpr int destination_bits = 22;
constexpr int block_port_bits = 20;
constexpr Route destination_mask = (Route{1} << destination_bits) - 1;

/// Returns the `step`-th of a sequence that covers [0, 1) evenly, in strides of `stride` / 2^64.
double turn_at(std::uint64_t step, std::uint64_t stride, double start) {
  const double turn = static_cast<double>(step * stride >> 11) * 0x1p-53 + start;
  return turn < 1 ? turn : turn - 1;
}

// The fractions of the golden ratio, and of the roots of 2 and 3. A path's choices are independent, since no sum of
// multiples of these is whole.
constexpr std::uint64_t path_stride = 0x9e3779b97f4a7c15;
constexpr std::array<std::uint64_t, 2> circuit_strides{0x6a09e667f3bcc909, 0xbb67ae8584caa73b};

/// Where the blocks and their circuits are in the fabric. All states of a network share it.
struct BlockPorts {
  std::uint32_t blocks;
  std::uint32_t chips_per_block;
  std::uint32_t plane;  // among the planes that are built apart
  Node first_block;
  std::uint16_t circuit_kind = 0;
  std::shared_ptr<const CircuitPlan> plan;
  std::vector<std::uint32_t> first_port;  // by ordered pair of blocks: where the first block's circuits to it begin

  std::size_t pair(std::uint32_t from, std::uint32_t to) const { return std::size_t{from} * blocks + to; }

  auto circuits(const Fabric& fabric, std::uint32_t from, std::uint32_t to) const {
    const LinkId first = fabric.link_at(first_block + from, first_port[pair(from, to)]);
    return std::views::iota(first, first + plan->links(from, to));
  }
};

/// The paths from one block to another, in one state of the fabric.
struct PairRoutes {
  std::once_flag is_found;
  std::vector<BlockPath> paths;  // empty if there is none
  LoadPattern loads;             // on the circuits
  std::uint32_t hops = 0;        // of the longest path, from chip to chip
};

class DirectConnectNetwork final : public Network {
 public:
  /// `weights` suit the `capacities` of the links, which are empty if the network is healthy.
  DirectConnectNetwork(std::shared_ptr<const BlockPorts> ports, bool transit,
                       std::shared_ptr<const PathWeights> weights, std::vector<double> capacities = {})
      : ports_(std::move(ports)),
        transit_(transit),
        weights_(std::move(weights)),
        capacities_(std::move(capacities)),
        pairs_(ports_->first_port.size()) {}

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    load.add(live_nic(fabric, from), 1);
    load.add(fabric.link(live_nic(fabric, to)).reverse, 1);
    if (block_of(from) == block_of(to)) return path_of(fabric, 2);
    const PairRoutes& routes = routes_between(fabric, block_of(from), block_of(to));
    load.add(routes.loads, 1);
    return path_of(fabric, routes.hops);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    return add_weighted_exchange(fabric, with_unit_weights(team), load);
  }

  Path add_weighted_exchange(const Fabric& fabric, std::span<const WeightedChip> team, Load& load) const override {
    const std::uint32_t domain_chips = fabric.blueprint().domain_chips;
    Members all;
    std::map<std::uint32_t, Members> in_domain;
    MembersByBlock in_block;
    std::map<std::uint32_t, MembersByBlock> in_both;  // by domain
    for (const WeightedChip& member : team) {
      all.add(member);
      in_domain[member.chip / domain_chips].add(member);
      in_block[block_of(member.chip)].add(member);
      in_both[member.chip / domain_chips][block_of(member.chip)].add(member);
    }
    for (const WeightedChip& member : team) {
      const Members& near = in_domain.at(member.chip / domain_chips);
      const double out = member.sends * (all.receives - near.receives);
      const double in = member.receives * (all.sends - near.sends);
      if (out + in == 0) continue;
      const LinkId nic = live_nic(fabric, member.chip);
      load.add(nic, out);
      load.add(fabric.link(nic).reverse, in);
    }

    // A domain may span blocks, and its own connections stay off the circuits.
    std::map<std::size_t, double> within_domains;
    for (const auto& domain : in_both) {
      for_each_block_pair(domain.second, [&](std::uint32_t from, std::uint32_t to, double connections) {
        within_domains[ports_->pair(from, to)] += connections;
      });
    }
    std::uint32_t hops = 2;
    for_each_block_pair(in_block, [&](std::uint32_t from, std::uint32_t to, double connections) {
      if (const auto own = within_domains.find(ports_->pair(from, to)); own != within_domains.end())
        connections -= own->second;
      if (connections == 0) return;
      const PairRoutes& routes = routes_between(fabric, from, to);
      load.add(routes.loads, connections);
      hops = std::max(hops, routes.hops);
    });
    return path_of(fabric, hops);
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    live_nic(fabric, request.from);
    live_nic(fabric, request.to);
    const std::uint32_t from = block_of(request.from);
    const std::uint32_t to = block_of(request.to);
    if (from == to) return request.to + 1;
    const std::vector<BlockPath>& paths = routes_between(fabric, from, to).paths;
    double left = turn_at(request.entropy, path_stride, start_of(request.from));
    auto path = paths.begin();
    for (; path + 1 != paths.end() && left >= path->weight; ++path) left -= path->weight;

    Route ports = pick_port(fabric, from, path->next, request, 0) + 1;
    if (path->next != to) ports |= (pick_port(fabric, path->next, to, request, 1) + Route{1}) << block_port_bits;
    return ports << destination_bits | (request.to + 1);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    if (node < fabric.chips()) return fabric.nic_of(node, ports_->plane);
    const Route ports = route >> destination_bits;
    if (ports == 0)
      return fabric.link_at(node, static_cast<Chip>(std::exchange(route, 0) - 1) % ports_->chips_per_block);
    route = ports >> block_port_bits << destination_bits | (route & destination_mask);
    return fabric.link_at(node, static_cast<std::uint32_t>(ports % (1U << block_port_bits)) - 1);
  }

  std::uint32_t fixed_paths() const override { return 0; }
  std::uint32_t virtual_channels() const override { return transit_ ? 2 : 1; }
  bool takes_next_virtual_channel(Route /*route*/, std::uint16_t kind, std::uint16_t next_kind) const override {
    return kind == ports_->circuit_kind && next_kind == kind;
  }

  std::shared_ptr<const Network> for_capacities(const Fabric& fabric,
                                                std::span<const double> capacities) const override {
    BlockCapacities between(ports_->blocks);
    bool circuits_are_hit = false;
    for (std::uint32_t from = 0; from < ports_->blocks; ++from) {
      for (std::uint32_t to = 0; to < ports_->blocks; ++to) {
        for (const LinkId link : ports_->circuits(fabric, from, to)) {
          between(from, to) += capacities[link];
          circuits_are_hit |= capacities[link] != 1;
        }
      }
    }
    return std::make_shared<DirectConnectNetwork>(
        ports_, transit_, circuits_are_hit && weights_ ? best_weights(ports_->plan->demand, between) : weights_,
        std::vector(capacities.begin(), capacities.end()));
  }

 private:
  /// The sums of the weights of some of an exchange's members.
  struct Members {
    double sends = 0;
    double receives = 0;

    void add(const WeightedChip& member) {
      sends += member.sends;
      receives += member.receives;
    }
  };
  using MembersByBlock = std::map<std::uint32_t, Members>;

  /// Calls `visit(from, to, connections)` for each ordered pair of different blocks.
  template <typename Visit>
  static void for_each_block_pair(const MembersByBlock& members, const Visit& visit) {
    for (const auto& from : members) {
      for (const auto& to : members) {
        if (from.first != to.first) visit(from.first, to.first, from.second.sends * to.second.receives);
      }
    }
  }

  std::uint32_t block_of(Chip chip) const { return chip / ports_->chips_per_block; }
  double capacity(LinkId link) const { return capacities_.empty() ? 1 : capacities_[link]; }

  /// A block's chips start at evenly spaced turns, so that those which send in step do not collide.
  double start_of(Chip chip) const { return (chip % ports_->chips_per_block + 0.5) / ports_->chips_per_block; }

  LinkId live_nic(const Fabric& fabric, Chip chip) const {
    const LinkId nic = fabric.nic_of(chip, ports_->plane);
    if (capacity(nic) == 0) report_cut_off(fabric, Tier::scale_out, chip);
    return nic;
  }

  /// No circuit is slower than a NIC, unless it has a fault.
  Path path_of(const Fabric& fabric, std::uint32_t hops) const {
    const LinkKind& nic = fabric.kind_of(fabric.nic_of(0, ports_->plane));
    return {nic.cable.latency * hops, hops, nic.usable()};
  }

  /// Returns the rate between two blocks, in healthy circuits.
  double capacity_between(const Fabric& fabric, std::uint32_t from, std::uint32_t to) const {
    if (capacities_.empty()) return ports_->plan->links(from, to);
    double sum = 0;
    for (const LinkId link : ports_->circuits(fabric, from, to)) sum += capacities_[link];
    return sum;
  }

  /// Returns the paths of a pair that has no weights: the direct one, or else every transit path by its rate.
  std::vector<BlockPath> plain_paths(const Fabric& fabric, std::uint32_t from, std::uint32_t to) const {
    if (capacity_between(fabric, from, to) > 0) return {{to, 1}};
    std::vector<BlockPath> paths;
    double sum = 0;
    for (std::uint32_t next = 0; transit_ && next < ports_->blocks; ++next) {
      const double rate = std::min(capacity_between(fabric, from, next), capacity_between(fabric, next, to));
      if (rate > 0) paths.push_back({next, rate});
      sum += rate;
    }
    for (BlockPath& path : paths) path.weight /= sum;
    return paths;
  }

  void add_hop(const Fabric& fabric, std::uint32_t from, std::uint32_t to, double weight, LoadPattern& loads) const {
    const double share = weight / capacity_between(fabric, from, to);
    loads.rate = std::min(loads.rate, fabric.kinds()[ports_->circuit_kind].usable() * (1 / share));
    for (const LinkId link : ports_->circuits(fabric, from, to)) {
      if (capacity(link) > 0) loads.links.push_back({link, share * capacity(link)});
    }
  }

  /// Finds a pair's paths when they are first needed. Throws a RunError if there is none.
  const PairRoutes& routes_between(const Fabric& fabric, std::uint32_t from, std::uint32_t to) const {
    PairRoutes& routes = pairs_[ports_->pair(from, to)];
    std::call_once(routes.is_found, [&] {
      if (weights_) routes.paths = (*weights_)[ports_->pair(from, to)];
      if (routes.paths.empty()) routes.paths = plain_paths(fabric, from, to);
      for (const BlockPath& path : routes.paths) {
        add_hop(fabric, from, path.next, path.weight, routes.loads);
        if (path.next != to) add_hop(fabric, path.next, to, path.weight, routes.loads);
        routes.hops = std::max(routes.hops, path.next == to ? 3U : 4U);
      }
    });
    if (!routes.paths.empty()) return routes;
    const std::string_view ways =
        transit_ ? ", directly or through one other block" : ", and scale_out.routing allows no transit";
    if (are_joined(ports_->plan->links, from, to, transit_))
      throw CutOff("dead circuits leave no path from leaf{} to leaf{}{}", from, to, ways);
    throw UnroutedPair("no circuit joins leaf{} and leaf{}{}", from, to, ways);
  }

  /// Returns the port by which a packet leaves one block for another, as the `hop`-th circuit of its path.
  std::uint32_t pick_port(const Fabric& fabric, std::uint32_t from, std::uint32_t to, const RouteRequest& request,
                          std::size_t hop) const {
    const std::uint32_t first = ports_->first_port[ports_->pair(from, to)];
    const std::uint32_t count = ports_->plan->links(from, to);
    const double all = capacity_between(fabric, from, to);
    if (all == count) return first + static_cast<std::uint32_t>((request.entropy + request.from) % count);
    double left = all * turn_at(request.entropy, circuit_strides.at(hop), start_of(request.from));
    std::uint32_t picked = first;
    for (std::uint32_t port = first; port < first + count && left >= 0; ++port) {
      const double share = capacity(fabric.link_at(ports_->first_block + from, port));
      if (share > 0) picked = port;
      left -= share;
    }
    return picked;
  }

  std::shared_ptr<const BlockPorts> ports_;
  bool transit_;
  std::shared_ptr<const PathWeights> weights_;  // null if every pair takes its plain paths
  std::vector<double> capacities_;
  mutable std::vector<PairRoutes> pairs_;  // by ordered pair of blocks
};

/// A block's first ports are its chips', and its circuits follow in the order of the blocks that they reach.
void wire_circuits(BlockPorts& ports, Wiring& wiring) {
  for (std::uint32_t one = 0; one < ports.blocks; ++one) {
    for (std::uint32_t other = one + 1; other < ports.blocks; ++other) {
      const Node from = ports.first_block + one;
      const Node to = ports.first_block + other;
      ports.first_port[ports.pair(one, other)] = wiring.ports[from];
      ports.first_port[ports.pair(other, one)] = wiring.ports[to];
      for (std::uint32_t circuit = 0; circuit < ports.plan->links(one, other); ++circuit)
        wiring.connect({from, wiring.ports[from]}, {to, wiring.ports[to]}, ports.circuit_kind);
    }
  }
}

std::shared_ptr<const Network> wire_blocks(const Blueprint& blueprint, const ScaleOut& network, Wiring& wiring) {
  const auto in_plane = std::ranges::find_if(blueprint.faults, &Fault::names_a_plane);
  if (in_plane != blueprint.faults.end() && blueprint.has_planes_apart()) {
    throw InputError("{} names a plane, but a direct-connect network's planes fail together; leave the plane out",
                     in_plane->text);
  }
  const DirectConnectLayout layout = direct_connect_layout_of(blueprint);
  const bool transit = network.direct_connect.transit && layout.leaves > 2;
  BlockPorts ports{.blocks = layout.leaves,
                   .chips_per_block = layout.chips_per_leaf,
                   .plane = wiring.plane.value_or(0),
                   .first_block = wiring.add_switches("leaf", layout.leaves, 1),
                   .plan = network.direct_connect.plan,
                   .first_port = std::vector<std::uint32_t>(std::size_t{layout.leaves} * layout.leaves)};
  if (!ports.plan)
    ports.plan = std::make_shared<const CircuitPlan>(CircuitPlan{even_circuits(layout.leaves, layout.ports_per_block)});

  const std::uint16_t nic = wiring.kind_named({"nic", Tier::scale_out, network.cable, network.planes});
  for (Chip chip = 0; chip < blueprint.chips; ++chip)
    wiring.connect({chip, wiring.ports[chip]}, {ports.first_block + layout.leaf_of(chip), layout.slot_of(chip)}, nic);

  LinkKind circuit{"circuit", Tier::scale_out, network.cable, network.planes * ports.plan->width};
  circuit.needs_virtual_channels = transit;
  if (network.flow_control() != FlowControl::credits) circuit.cable.credits = 0;
  if (layout.leaves > 1) ports.circuit_kind = wiring.kind_named(circuit);
  wire_circuits(ports, wiring);
  auto weights = transit ? ports.plan->weights : nullptr;
  return std::make_shared<DirectConnectNetwork>(std::make_shared<const BlockPorts>(std::move(ports)), transit,
                                                std::move(weights));
}

/// Eight blocks, or as many as have a circuit between each pair.
std::uint32_t usual_block_chips(const ScaleOut& network) {
  const std::uint32_t chips = full_block(network.direct_connect, 1);
  const std::uint32_t ports = network.direct_connect.ports_per_block;
  return chips * std::min(8U, (ports == 0 ? chips : ports) + 1);
}

ScaleOutLayout size_blocks(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips) {
  return lay_out_direct_connect(network, chips, domain_chips);
}

}  // namespace

ScaleOutGenerator direct_connect_generator() { return {"direct-connect", usual_block_chips, size_blocks, wire_blocks}; }

}  // namespace podsim
