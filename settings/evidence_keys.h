// The keys of a system that say what stands behind its figures. evidence.h reads them.
#pragma once

#include <array>
#include <span>

#include "settings/key.h"

namespace podsim {

inline std::span<const Key> evidence_keys() {
  static constexpr std::array keys{
      Key{.name = "basis", .type = ValueType::choice, .arity = Arity::single, .choices = "fitted data-sheet textbook"},
      Key{.name = "compared", .arity = Arity::list},
  };
  return keys;
}

}  // namespace podsim
