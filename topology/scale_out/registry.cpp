#include "topology/scale_out/registry.h"

#include <array>

#include "core/names.h"

namespace podsim {

std::span<const ScaleOutGenerator> scale_out_generators() {
  static const std::array registry{clos_generator(), direct_connect_generator()};
  return registry;
}

const ScaleOutGenerator& scale_out_generator(std::string_view name) {
  return scale_out_generators()[require_name(name, names_of(scale_out_generators()), "kind of scale-out network")];
}

}  // namespace podsim
