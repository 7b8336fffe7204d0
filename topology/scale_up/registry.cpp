#include "topology/scale_up/registry.h"

#include <array>

#include "core/names.h"

namespace podsim {

std::span<const DomainGenerator> domain_generators() {
  static const std::array registry{switched_generator(), torus_generator(), full_mesh_generator(),
                                   twin_switched_generator()};
  return registry;
}

const DomainGenerator& domain_generator(std::string_view name) {
  return domain_generators()[require_name(name, names_of(domain_generators()), "kind of domain")];
}

}  // namespace podsim
