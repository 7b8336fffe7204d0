// The kinds of scale-up domain that podsim can generate. To add one, define a function that returns its
// DomainGenerator in a file of this folder, declare that function here, and list it in registry.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "topology/blueprint.h"
#include "topology/network.h"
#include "topology/wiring.h"

namespace podsim {

/// Wires one kind of scale-up domain.
struct DomainGenerator {
  std::string_view name;  // the value of scale_up.kind

  /// Returns an upper bound on the connections that `wire` will make, so that their limit is checked before it runs.
  std::uint64_t (*links)(const Blueprint&);

  /// Adds the switches and cables of every domain, from each chip's port 0 on, and returns the routes over them.
  std::shared_ptr<const Network> (*wire)(const Blueprint&, const ScaleUp&, Wiring&);
};

std::span<const DomainGenerator> domain_generators();

/// Returns the generator of that name. Throws an InputError that lists the names if there is none.
const DomainGenerator& domain_generator(std::string_view name);

DomainGenerator switched_generator();
DomainGenerator torus_generator();
DomainGenerator full_mesh_generator();
DomainGenerator twin_switched_generator();

}  // namespace podsim
