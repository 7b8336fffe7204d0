// Hardware sized for a rank count. Drawing one is cheap and finds every mistake, so that a whole sweep is checked
// before any fabric is built.
#pragma once

#include <cstdint>
#include <optional>

#include "topology/fault.h"
#include "topology/hardware.h"
#include "topology/lattice.h"
#include "topology/scale_out/clos_layout.h"

namespace podsim {

struct SizeRequest {
  std::optional<std::uint32_t> ranks;
  std::optional<Shape> shape;
  bool twist = false;
  std::optional<std::uint32_t> ranks_per_domain;
};

struct Blueprint {
  Hardware hardware;
  std::uint32_t chips = 1;
  std::uint32_t domain_chips = 1;  // in each domain but the last, which may hold fewer unless it is a torus
  std::optional<Lattice> torus;    // of each domain
  std::optional<ClosLayout> clos;  // absent where one domain holds every chip
  std::vector<Fault> faults;       // of links and switches

  /// The chips in the first half of a twin-switched domain, or else in all of a domain.
  std::uint32_t half_chips() const {
    if (!hardware.scale_up || hardware.scale_up->kind != "twin-switched") return domain_chips;
    return ((hardware.scale_up->chips == 0 ? domain_chips : hardware.scale_up->chips) + 1) / 2;
  }
  bool is_full_mesh() const { return hardware.scale_up && hardware.scale_up->kind == "full-mesh"; }
  std::uint32_t domains() const { return (chips + domain_chips - 1) / domain_chips; }
};

}  // namespace podsim
