// A scale-out network whose planes are built apart, so that faults can strike them one by one.
//
// A connection is striped over the planes in which it has a route. The shares are equal unless the network adapts, in
// which case they follow what each plane can carry between the two chips. A packet never changes its plane.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// The most NIC ports that a fabric may have in all, if its planes are built apart.
inline constexpr std::uint64_t most_plane_ports = (1U << 22) - 64;

/// Returns the network that stripes over these healthy planes. Each plane's routes must keep a number of at most
/// `chips` in their low 22 bits, as a Clos's and its detours do.
std::shared_ptr<const Network> stripe_over_planes(const std::vector<std::shared_ptr<const Network>>& planes);

/// Returns the scale-out network of a fabric whose planes are built apart, with the detours of each plane.
std::shared_ptr<const Network> detour_planes(const Fabric& healthy, Health& health);

}  // namespace podsim
