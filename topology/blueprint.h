// A blueprint is a system's hardware, sized for a number of ranks. Drawing one is cheap and finds every mistake in the
// sizes, so a whole sweep is checked before any fabric is built.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "topology/fault.h"
#include "topology/hardware.h"
#include "topology/lattice.h"

namespace podsim {

/// The size that the user asked for. The hardware's defaults decide whatever is absent.
struct SizeRequest {
  std::optional<std::uint32_t> ranks;
  std::optional<Shape> shape;  // of each torus
  bool twist = false;          // whether each torus is twisted
  std::optional<std::uint32_t> ranks_per_domain;
};

/// How a generated scale-out network of any kind groups the chips. A leaf is the switch that a chip's NIC plugs into,
/// and a pod is a run of consecutive leaves that reach each other without the network's top tier. Chip c is on rail
/// c mod `rails`, and each rail fills its own leaves. The layout is that of one plane.
struct ScaleOutLayout {
  std::uint32_t rails = 1;
  std::uint32_t chips_per_leaf = 0;
  std::uint32_t leaves = 1;
  std::uint32_t leaves_per_pod = 1;
  std::uint32_t pods = 1;      // in each network
  std::uint32_t networks = 1;  // that no cable joins: the rails of a rail-only wiring
  std::uint64_t cables = 0;    // in the whole network, the NICs' included

  std::uint32_t leaf_of(Chip chip) const { return chip / (rails * chips_per_leaf) * rails + chip % rails; }
  /// Returns the chip's position among the chips of its leaf.
  std::uint32_t slot_of(Chip chip) const { return chip / rails % chips_per_leaf; }
  /// Pods are numbered network by network.
  std::uint32_t pod_of(std::uint32_t leaf) const { return leaf % networks * pods + leaf / networks / leaves_per_pod; }
};

/// Everything needed to build a fabric. A domain is a run of consecutive chips that one scale-up network joins.
struct Blueprint {
  Hardware hardware;
  std::uint32_t chips = 1;
  std::uint32_t domain_chips = 1;           // in each domain but the last, which may hold fewer unless it is a torus
  std::optional<Lattice> torus;             // the shape and wiring of each domain, if domains are tori
  std::optional<ScaleOutLayout> scale_out;  // absent if one domain holds every chip, and for an imported graph
  std::vector<Fault> faults;                // of links and switches; late ranks are not part of a fabric
  // For each tight bridge of an imported graph, the chips behind it. This points into `hardware.graph`.
  std::span<const std::vector<bool>> behind_bridges;
  bool shows_planes = false;  // whether to build the planes apart even if no fault names one

  /// Returns whether each scale-out plane gets switches and links of its own. Otherwise the planes are alike, so one
  /// switch stands for its peers in all planes, and a link's width is the number of planes.
  bool has_planes_apart() const {
    return scale_out && hardware.scale_out && hardware.scale_out->planes > 1 &&
           (shows_planes || std::ranges::any_of(faults, &Fault::names_a_plane));
  }
  /// Returns the number of planes that are built apart, or 1.
  std::uint32_t built_planes() const { return has_planes_apart() ? hardware.scale_out.value().planes : 1; }

  /// Returns whether some routes of a generated scale-out network may cross a domain to another chip's NIC.
  bool has_relays() const {
    if (!scale_out || !hardware.scale_out || domain_chips == 1) return false;
    return scale_out->networks > 1 ||
           (hardware.scale_out->relay && std::ranges::count(faults, 0.0, &Fault::capacity) > 0);
  }

  /// Returns the number of chips in the first half of a twin-switched domain, or in the whole of any other domain.
  std::uint32_t half_chips() const {
    if (!hardware.scale_up || hardware.scale_up->kind != "twin-switched") return domain_chips;
    return ((hardware.scale_up->chips == 0 ? domain_chips : hardware.scale_up->chips) + 1) / 2;
  }
  /// Returns whether the scale-out network is made of blocks that optical switches join. Each block is a leaf.
  bool is_direct_connect() const {
    return scale_out && hardware.scale_out && hardware.scale_out->kind == "direct-connect";
  }
  bool is_full_mesh() const { return hardware.scale_up && hardware.scale_up->kind == "full-mesh"; }
  std::uint32_t domains() const { return (chips + domain_chips - 1) / domain_chips; }

  /// The numbers of leaves and pods are 0 if there is no generated scale-out network.
  std::uint32_t leaves() const { return scale_out ? scale_out->leaves : 0; }
  std::uint32_t pods() const { return scale_out ? scale_out->pods : 0; }
};

}  // namespace podsim
