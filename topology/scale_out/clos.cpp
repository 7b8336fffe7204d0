// A Clos network of one to three tiers, in which a packet climbs no higher than it must. clos_layout.h sizes it.
//
// Spraying sends a connection's packets over all paths in rotation. ECMP hashes each queue pair to one path, with
// independent bits of the hash at each switch. A healthy Clos that adapts loads its links as a sprayed one does.
//
// In a rail-only wiring this network joins only chips of the same rail, and routing/relayed.h joins the rest.
#include <map>
#include <numeric>

#include "core/hash.h"
#include "topology/fabric.h"
#include "topology/scale_out/clos_layout.h"
#include "topology/scale_out/registry.h"

namespace podsim {
namespace {

/// The cables between switches that a flow crosses, each numbered among the uplinks of its lower end.
struct CableChoice {
  std::uint32_t leaf_up = 0;
  std::uint32_t leaf_down = 0;
  std::uint32_t spine_up = 0;
  std::uint32_t spine_down = 0;
};

constexpr int choice_bits = 10;
constexpr int chip_bits = 22;

/// Connections in the two directions, or the weights of the chips that send and receive them.
struct OutAndIn {
  double out = 0;
  double in = 0;

  void add(const WeightedChip& member) {
    out += member.sends;
    in += member.receives;
  }
};

/// The sums of the weights of an exchange's members.
struct ExchangeWeights {
  ExchangeWeights(std::span<const WeightedChip> members, std::uint32_t chips_in_domain)
      : domain_chips(chips_in_domain) {
    OutAndIn squares;
    for (const WeightedChip& member : members) {
      all.add(member);
      in_domain[member.chip / domain_chips].add(member);
      squares = {squares.out + std::pow(member.sends, 2), squares.in + std::pow(member.receives, 2)};
    }
    per_pair = squares.out / all.out * squares.in / all.in;
  }

  std::uint32_t domain_chips;
  OutAndIn all;
  std::map<std::uint32_t, OutAndIn> in_domain;
  double per_pair = 1;  // the connections that share a typical connection's two chips, and so its hash
};

class Clos final : public Network {
 public:
  Clos(const ClosLayout& layout, const ScaleOut& network, Wiring& wiring)
      : layout_(layout),
        network_(network),
        plane_(wiring.plane.value_or(0)),
        first_leaf_(wiring.add_switches("leaf", layout.leaves, 1)),
        first_spine_(wiring.add_switches("spine", layout.spines(), layout.spines_per_pod)),
        first_core_(wiring.add_switches("core", layout.cores(), layout.cores() / layout.networks)) {
    const std::uint16_t kind = wiring.kind_named({"nic", Tier::scale_out, network.cable, network.planes});
    for (Chip chip = 0; chip < layout.chips; ++chip) {
      const std::uint32_t leaf = layout.leaf_of(chip);
      positions_.push_back({leaf, layout.pod_of(leaf), layout.slot_of(chip)});
      wiring.connect({chip, wiring.ports[chip]}, {first_leaf_ + leaf, layout.leaf_uplinks + layout.slot_of(chip)},
                     kind);
    }
    if (layout.leaf_uplinks > 0) wire_spines(wiring);
    if (layout.spine_uplinks > 0) wire_cores(wiring);
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    load.add(fabric.nic_of(from, plane_), 1);
    load.add(fabric.link_at(first_leaf_ + positions_[to].leaf, layout_.leaf_uplinks + positions_[to].slot), 1);
    const std::uint32_t from_leaf = positions_[from].leaf;
    const std::uint32_t to_leaf = positions_[to].leaf;
    if (from_leaf == to_leaf) return path_of(2);

    const bool through_core = positions_[from].pod != positions_[to].pod;
    const std::uint32_t flows = network_.sprays() ? 1 : network_.queue_pairs;
    const double leaf_share = 1.0 / (network_.sprays() ? layout_.leaf_uplinks : flows);
    for (std::uint32_t flow = 0; flow < flows; ++flow) {
      // Sprayed traffic is counted on each bundle's leader, which is cable 0.
      const CableChoice choice = network_.sprays() ? CableChoice{} : hashed(mix(load.seed()), from, to, flow);
      load.add(leaf_uplink(fabric, from_leaf, choice.leaf_up), leaf_share);
      load.add(fabric.link(leaf_uplink(fabric, to_leaf, choice.leaf_down)).reverse, leaf_share);
      if (!through_core) continue;
      const double spine_share = leaf_share / (network_.sprays() ? layout_.spine_uplinks : 1);
      const std::uint32_t plane = choice.leaf_up * layout_.spine_uplinks;
      load.add(pod_uplink(fabric, positions_[from].pod, plane + choice.spine_up), spine_share);
      load.add(fabric.link(pod_uplink(fabric, positions_[to].pod, plane + choice.spine_down)).reverse, spine_share);
    }
    return path_of(through_core ? 6 : 4);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    return add_weighted_exchange(fabric, with_unit_weights(team), load);
  }

  Path add_weighted_exchange(const Fabric& fabric, std::span<const WeightedChip> team, Load& load) const override {
    const ExchangeWeights weights(team, fabric.blueprint().domain_chips);
    for (const WeightedChip& member : team) {
      const OutAndIn& near = weights.in_domain.at(member.chip / weights.domain_chips);
      const LinkId nic = fabric.nic_of(member.chip, plane_);
      load.add(nic, member.sends * (weights.all.in - near.in));
      load.add(fabric.link(nic).reverse, member.receives * (weights.all.out - near.out));
    }
    const auto leaves = connections_crossing(team, weights, &ChipPosition::leaf);
    const auto pods = connections_crossing(team, weights, &ChipPosition::pod);
    if (leaves.empty()) return path_of(2);

    if (!network_.sprays() && can_hash_each(team.size(), network_.queue_pairs)) {
      hash_exchange(fabric, team, load);
    } else {
      for (const auto& leaf : leaves) {
        add_to_uplinks(fabric, leaf.second, weights.per_pair, layout_.leaf_uplinks, load,
                       [&](std::uint32_t cable) { return leaf_uplink(fabric, leaf.first, cable); });
      }
      for (const auto& pod : pods) {
        add_to_uplinks(fabric, pod.second, weights.per_pair, pod_uplinks(), load,
                       [&](std::uint32_t cable) { return pod_uplink(fabric, pod.first, cable); });
      }
    }
    return path_of(pods.empty() ? 4 : 6);
  }

  std::optional<Path> add_uneven_exchange(const Fabric& fabric, std::span<const WeightedChip> team,
                                          Load& load) const override {
    if (!network_.sprays() && !can_hash_each(team.size(), network_.queue_pairs)) return std::nullopt;
    return add_weighted_exchange(fabric, team, load);
  }

  // From the lowest bits, a route is one more than the destination, and then the four cables of a CableChoice.
  Route route(const Fabric& /*fabric*/, const RouteRequest& request) const override {
    if (layout_.leaf_uplinks == 0) return request.to + 1;
    const CableChoice choice = network_.sprays()
                                   ? sprayed(request)
                                   : hashed(mix(request.seed), request.from, request.to,
                                            network_.queue_pairs == 1 ? 0 : request.sequence % network_.queue_pairs);
    Route route = 0;
    for (const std::uint32_t cable : {choice.spine_down, choice.spine_up, choice.leaf_down, choice.leaf_up}) {
      route = route << choice_bits | cable;
    }
    return route << chip_bits | (request.to + 1);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    if (node < layout_.chips) return fabric.nic_of(node, plane_);
    const auto cable = [route](int index) {
      return static_cast<std::uint32_t>(route >> (chip_bits + index * choice_bits)) % (1U << choice_bits);
    };
    const Chip to = static_cast<Chip>(route % (1U << chip_bits)) - 1;
    const std::uint32_t leaf = positions_[to].leaf;
    if (node < first_spine_) {
      // This has no branch, since a processor cannot predict whether a packet goes up or down.
      const std::uint32_t up = node == first_leaf_ + leaf ? 0 : 1;
      const std::uint32_t port = up * cable(0) + (1 - up) * (layout_.leaf_uplinks + positions_[to].slot);
      route *= up;
      return fabric.link_at(node, port);
    }
    const std::uint32_t pod = positions_[to].pod;
    if (node >= first_core_) {
      return fabric.link(pod_uplink(fabric, pod, cable(0) * layout_.spine_uplinks + cable(3))).reverse;
    }
    if (node - first_spine_ - pod * layout_.spines_per_pod >= layout_.spines_per_pod)
      return fabric.link_at(node, cable(2));
    return fabric.link(leaf_uplink(fabric, leaf, cable(1))).reverse;
  }

  Node equal_hops(const Fabric& fabric, Node node, Route route, std::vector<LinkId>& links) const override {
    const ChipPosition& to = positions_[route % (1U << chip_bits) - 1];
    const Node last = first_leaf_ + to.leaf;
    if (node < layout_.chips || node == last) return last;
    const Node first_of_pod = first_spine_ + to.pod * layout_.spines_per_pod;
    const auto add_down = [&](Node lower, std::uint32_t first, std::uint32_t step, std::uint32_t cables) {
      for (std::uint32_t cable = first; cable < cables; cable += step)
        links.push_back(fabric.link(fabric.link_at(lower, cable)).reverse);
    };
    if (node >= first_core_) {
      const std::uint32_t cores = layout_.cores_per_plane;
      const Node spine = first_of_pod + (node - first_core_) / cores % layout_.spines_per_pod;
      add_down(spine, (node - first_core_) % cores, cores, layout_.spine_uplinks);
    } else if (node - first_of_pod < layout_.spines_per_pod) {
      add_down(last, node - first_of_pod, layout_.spines_per_pod, layout_.leaf_uplinks);
    } else {
      const std::uint32_t uplinks = node < first_spine_ ? layout_.leaf_uplinks : layout_.spine_uplinks;
      for (std::uint32_t cable = 0; cable < uplinks; ++cable) links.push_back(fabric.link_at(node, cable));
    }
    return last;
  }

  std::uint32_t fixed_paths() const override { return network_.sprays() ? 0 : network_.queue_pairs; }

 private:
  /// A chip's place in the layout, kept to spare each hop the divisions.
  struct ChipPosition {
    std::uint32_t leaf;
    std::uint32_t pod;
    std::uint32_t slot;
  };

  std::uint16_t add_uplink_kind(Wiring& wiring, const char* name, double rate, std::uint32_t bundle) const {
    LinkKind kind{name, Tier::scale_out, network_.cable, network_.planes, network_.sprays() ? bundle : 1.0};
    kind.cable.bandwidth = kind.cable.bandwidth * rate;
    return wiring.kind_named(kind);
  }

  void wire_spines(Wiring& wiring) const {
    const std::uint16_t kind = add_uplink_kind(wiring, "leaf-spine", layout_.leaf_uplink_rate, layout_.leaf_uplinks);
    const std::uint32_t spines = layout_.spines_per_pod;
    for (std::uint32_t leaf = 0; leaf < layout_.leaves; ++leaf) {
      const std::uint32_t first_port =
          layout_.spine_uplinks + leaf / layout_.networks % layout_.leaves_per_pod * (layout_.leaf_uplinks / spines);
      for (std::uint32_t cable = 0; cable < layout_.leaf_uplinks; ++cable) {
        const Node spine = first_spine_ + layout_.pod_of(leaf) * spines + cable % spines;
        wiring.connect({first_leaf_ + leaf, cable}, {spine, first_port + cable / spines}, kind,
                       network_.sprays() && cable > 0);
      }
    }
  }

  void wire_cores(Wiring& wiring) const {
    const std::uint16_t kind = add_uplink_kind(wiring, "spine-core", layout_.spine_uplink_rate, pod_uplinks());
    const std::uint32_t cores = layout_.cores_per_plane;
    for (std::uint32_t spine = 0; spine < layout_.spines(); ++spine) {
      const std::uint32_t plane = spine % layout_.spines_per_pod;
      const std::uint32_t pod = spine / layout_.spines_per_pod;
      const std::uint32_t group = pod / layout_.pods * layout_.spines_per_pod + plane;
      const std::uint32_t first_port = pod % layout_.pods * (layout_.spine_uplinks / cores);
      for (std::uint32_t cable = 0; cable < layout_.spine_uplinks; ++cable) {
        const Node core = first_core_ + group * cores + cable % cores;
        wiring.connect({first_spine_ + spine, cable}, {core, first_port + cable / cores}, kind,
                       network_.sprays() && (plane > 0 || cable > 0));
      }
    }
  }

  std::uint32_t pod_uplinks() const { return layout_.spines_per_pod * layout_.spine_uplinks; }

  LinkId leaf_uplink(const Fabric& fabric, std::uint32_t leaf, std::uint32_t cable) const {
    return fabric.link_at(first_leaf_ + leaf, cable);
  }

  /// A pod's uplinks are numbered spine by spine.
  LinkId pod_uplink(const Fabric& fabric, std::uint32_t pod, std::uint32_t cable) const {
    return fabric.link_at(first_spine_ + pod * layout_.spines_per_pod + cable / layout_.spine_uplinks,
                          cable % layout_.spine_uplinks);
  }

  Path path_of(std::uint32_t hops) const {
    return {network_.cable.latency * hops, hops,
            network_.cable.bandwidth * (network_.cable.efficiency * network_.planes)};
  }

  /// Returns the cables of a sprayed packet. Neighbours start on different cables, so that chips sending in step do not
  /// collide.
  CableChoice sprayed(const RouteRequest& request) const {
    const std::uint64_t rotation = request.entropy + positions_[request.from].slot;
    const auto leaf_cable = static_cast<std::uint32_t>(rotation % layout_.leaf_uplinks);
    if (layout_.spine_uplinks == 0) return {leaf_cable, leaf_cable};
    const auto spine_cable = static_cast<std::uint32_t>(
        (request.entropy / layout_.leaf_uplinks + rotation + positions_[request.from].leaf) % layout_.spine_uplinks);
    return {leaf_cable, leaf_cable, spine_cable, spine_cable};
  }

  CableChoice hashed(std::uint64_t mixed_seed, Chip from, Chip to, std::uint64_t queue_pair) const {
    const std::uint64_t bits = mix(mixed_seed ^ ((queue_pair << chip_bits | from) << chip_bits | to));
    const auto pick = [bits](int field, std::uint32_t count) {
      return static_cast<std::uint32_t>((bits >> (16 * field) & 0xffffU) * count >> 16);
    };
    // Going up picks a switch and a cable to it; coming down picks one of that switch's cables.
    const auto up_and_down = [&](int field, std::uint32_t cables, std::uint32_t switches) {
      const std::uint32_t upper = pick(field, cables) % switches;
      return std::pair(pick(field, cables), upper + switches * pick(field + 1, cables / switches));
    };
    const auto leaf = up_and_down(0, layout_.leaf_uplinks, layout_.spines_per_pod);
    if (layout_.spine_uplinks == 0) return {leaf.first, leaf.second};
    const auto spine = up_and_down(2, layout_.spine_uplinks, layout_.cores_per_plane);
    return {leaf.first, leaf.second, spine.first, spine.second};
  }

  /// Returns how many connections of an exchange leave and enter each leaf or pod, if any do.
  std::map<std::uint32_t, OutAndIn> connections_crossing(std::span<const WeightedChip> team,
                                                         const ExchangeWeights& weights,
                                                         std::uint32_t ChipPosition::* group_of) const {
    std::map<std::uint32_t, OutAndIn> in_group;
    std::map<std::pair<std::uint32_t, std::uint32_t>, OutAndIn> in_both;
    for (const WeightedChip& member : team) {
      in_group[positions_[member.chip].*group_of].add(member);
      in_both[{positions_[member.chip].*group_of, member.chip / weights.domain_chips}].add(member);
    }
    std::map<std::uint32_t, OutAndIn> connections;
    for (const auto& part : in_both) {
      const auto outside_both = [&](double OutAndIn::* way) {
        return weights.all.*way - in_group[part.first.first].*way - weights.in_domain.at(part.first.second).*way +
               part.second.*way;
      };
      const OutAndIn crossing{part.second.out * outside_both(&OutAndIn::in),
                              part.second.in * outside_both(&OutAndIn::out)};
      if (crossing.out + crossing.in == 0) continue;
      OutAndIn& sum = connections[part.first.first];
      sum = {sum.out + crossing.out, sum.in + crossing.in};
    }
    return connections;
  }

  /// Shares `connections` among a group's uplinks, both ways: evenly if sprayed, and otherwise as the normal
  /// approximation to hashing does. The mean alone would hide the busiest link, which sets the time.
  template <typename Uplink>
  void add_to_uplinks(const Fabric& fabric, OutAndIn connections, double per_pair, std::uint32_t cables, Load& load,
                      const Uplink& uplink) const {
    for (const bool down : {false, true}) {
      const double mean = (down ? connections.in : connections.out) / cables;
      const auto link = [&](std::uint32_t cable) { return down ? fabric.link(uplink(cable)).reverse : uplink(cable); };
      if (network_.sprays()) {
        load.add(link(0), mean);
        continue;
      }
      std::vector<double> draws(cables);
      for (std::uint32_t cable = 0; cable < cables; ++cable) {
        draws[cable] = standard_normal(hash(load.seed(), link(cable)));
      }
      const double centre = std::accumulate(draws.begin(), draws.end(), 0.0) / cables;
      for (std::uint32_t cable = 0; cable < cables; ++cable) {
        load.add(link(cable),
                 std::max(0.0, mean + std::sqrt(mean * per_pair / network_.queue_pairs) * (draws[cable] - centre)));
      }
      load.mark_approximate();
    }
  }

  /// A chip, and the numbers of its leaf's and its pod's first uplinks. The uplinks of all leaves are numbered first,
  /// and then those of all pods.
  struct ExchangeMember : WeightedChip {
    std::uint32_t domain;
    std::size_t leaf;
    std::size_t pod;
  };

  std::size_t leaf_cables() const { return std::size_t{layout_.leaves} * layout_.leaf_uplinks; }

  /// Returns one direction of the cable with this number.
  LinkId numbered_link(const Fabric& fabric, std::size_t number, bool down) const {
    const bool of_leaf = number < leaf_cables();
    const auto cable = static_cast<std::uint32_t>(of_leaf ? number : number - leaf_cables());
    const LinkId up = of_leaf ? leaf_uplink(fabric, cable / layout_.leaf_uplinks, cable % layout_.leaf_uplinks)
                              : pod_uplink(fabric, cable / pod_uplinks(), cable % pod_uplinks());
    return down ? fabric.link(up).reverse : up;
  }

  /// Hashes every queue pair of an exchange. Counts are integers, so the threads' order does not matter.
  void hash_exchange(const Fabric& fabric, std::span<const WeightedChip> team, Load& load) const {
    const std::size_t cables = leaf_cables() + std::size_t{layout_.spines()} * layout_.spine_uplinks;
    std::vector<ExchangeMember> members;
    for (const WeightedChip& member : team) {
      const ChipPosition& position = positions_[member.chip];
      members.push_back({member, member.chip / fabric.blueprint().domain_chips,
                         std::size_t{position.leaf} * layout_.leaf_uplinks,
                         leaf_cables() + std::size_t{position.pod} * pod_uplinks()});
    }
    const auto add = [&](std::size_t cable, bool down, std::uint64_t flows) {
      load.add(numbered_link(fabric, cable, down), static_cast<double>(flows) / network_.queue_pairs);
    };
    // A small team touches few cables, and a count for every cable would cost it as much as the whole fabric.
    if (2 * team.size() * team.size() * network_.queue_pairs < cables) {
      for (const ExchangeMember& from : members) hash_flows(from, members, mix(load.seed()), add);
      return;
    }
    std::vector<std::uint64_t> flows(2 * cables);  // up, then down
#pragma omp parallel num_threads(load.threads()) if (team.size() >= 1024)
    {
      std::vector<std::uint64_t> mine(flows.size());
      const auto count = [&](std::size_t cable, bool down, std::uint64_t more) {
        mine[(down ? cables : 0) + cable] += more;
      };
#pragma omp for schedule(dynamic, 64) nowait
      for (const ExchangeMember& from : members) hash_flows(from, members, mix(load.seed()), count);
#pragma omp critical
      for (std::size_t index = 0; index < flows.size(); ++index) flows[index] += mine[index];
    }
    for (std::size_t cable = 0; cable < cables; ++cable) {
      add(cable, false, flows[cable]);
      add(cable, true, flows[cables + cable]);
    }
  }

  /// Calls `visit(cable, down, flows)` for each cable between switches that each of a member's queue pairs crosses.
  template <typename Visit>
  void hash_flows(const ExchangeMember& from, std::span<const ExchangeMember> members, std::uint64_t mixed_seed,
                  const Visit& visit) const {
    for (const ExchangeMember& to : members) {
      const std::uint64_t weight = std::uint64_t{from.sends} * to.receives;
      if (weight == 0 || to.domain == from.domain || to.leaf == from.leaf) continue;
      for (std::uint32_t queue_pair = 0; queue_pair < network_.queue_pairs; ++queue_pair) {
        const CableChoice choice = hashed(mixed_seed, from.chip, to.chip, queue_pair);
        visit(from.leaf + choice.leaf_up, false, weight);
        visit(to.leaf + choice.leaf_down, true, weight);
        if (to.pod == from.pod) continue;
        const std::uint32_t plane = choice.leaf_up * layout_.spine_uplinks;
        visit(from.pod + plane + choice.spine_up, false, weight);
        visit(to.pod + plane + choice.spine_down, true, weight);
      }
    }
  }

  ClosLayout layout_;
  ScaleOut network_;
  std::uint32_t plane_;  // among the planes that are built apart
  Node first_leaf_;
  Node first_spine_;
  Node first_core_;
  std::vector<ChipPosition> positions_;  // indexed by chip
};

ScaleOutLayout size_clos(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips) {
  return lay_out_clos(network, chips, domain_chips);
}

std::shared_ptr<const Network> wire_clos(const Blueprint& blueprint, const ScaleOut& network, Wiring& wiring) {
  return std::make_shared<Clos>(clos_layout_of(blueprint), network, wiring);
}

}  // namespace

ScaleOutGenerator clos_generator() { return {"clos", full_leaf, size_clos, wire_clos}; }

}  // namespace podsim
