// The registry of generators. Each lives in one file under generators/.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "topology/blueprint.h"
#include "topology/network.h"
#include "topology/wiring.h"

namespace podsim {

/// A kind of scale-up domain.
struct DomainGenerator {
  std::string_view name;

  /// At least the links that `wire` will add, so that the limit is checked first.
  std::uint64_t (*links)(const Blueprint&);

  /// Wires every domain, from each chip's port 0 on.
  std::shared_ptr<const Network> (*wire)(const Blueprint&, const ScaleUp&, Wiring&);
};

std::span<const DomainGenerator> domain_generators();
const DomainGenerator& domain_generator(std::string_view name);

DomainGenerator switched_generator();
DomainGenerator torus_generator();
DomainGenerator full_mesh_generator();
DomainGenerator twin_switched_generator();

}  // namespace podsim
