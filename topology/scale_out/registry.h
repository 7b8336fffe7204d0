// The kinds of scale-out network that podsim can generate. To add one, define a function that returns its
// ScaleOutGenerator in a file of this folder, declare that function here, and list it in registry.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "topology/blueprint.h"
#include "topology/network.h"
#include "topology/wiring.h"

namespace podsim {

/// Sizes and wires one kind of network between domains.
struct ScaleOutGenerator {
  std::string_view name;  // the value of scale_out.kind

  /// Returns the number of chips to use if the system has no scale-up network and the user gives no rank count.
  std::uint32_t (*default_chips)(const ScaleOut&);

  /// Sizes the network without building it. Throws an InputError if it cannot hold that many chips.
  ScaleOutLayout (*lay_out)(const ScaleOut&, std::uint32_t chips, std::uint32_t domain_chips);

  /// Adds the switches and cables of the blueprint's layout, and returns the routes over them. It must give each chip
  /// exactly one more port, which is the chip's NIC. If planes are built apart, it is called once for each.
  std::shared_ptr<const Network> (*wire)(const Blueprint&, const ScaleOut&, Wiring&);
};

std::span<const ScaleOutGenerator> scale_out_generators();

/// Returns the generator of that name. Throws an InputError that lists the names if there is none.
const ScaleOutGenerator& scale_out_generator(std::string_view name);

ScaleOutGenerator clos_generator();
ScaleOutGenerator direct_connect_generator();

}  // namespace podsim
