// Ring all-reduce on many rings at once, each with an equal part of the buffer.
//
// Inside a domain the rings follow its cycles. Across domains each ring opens its cycle at a different chip, so that
// each leaves through a different NIC. Every other domain is walked backwards, so a ring enters on the rail it left by:
//
//     domain 0:  2 > 3 > 0 > 1        domain 2:  2 > 3 > ...
//                            |                   |
//     domain 1:              1 > 0 > 3 > 2 ------+
#include <algorithm>

#include "collectives/algorithms.h"
#include "collectives/domain_cycles.h"
#include "collectives/phases.h"

namespace podsim {
namespace {

/// A ring is added only while its messages stay this large. Below that, latency sets the time whatever the count.
constexpr std::uint64_t smallest_message = 1024;

/// Cycles are opened at fewer chips than all once that would make more rings than this.
constexpr std::uint32_t most_rings = 512;

struct Rings {
  std::uint32_t domains;
  std::uint32_t domain_chips;
  DomainCycles full;
  DomainCycles last;
  std::uint32_t openings;

  /// The first rings differ in both cycle and opening, for when a small buffer uses only those.
  std::vector<Chip> through_domain(const DomainCycles& cycles, std::uint32_t ring) const {
    const std::uint32_t index = ring % full.count;
    const std::uint64_t opening = (ring / full.count + index * openings / full.count) % openings;
    std::vector<Chip> order = cycles.cycle(index % cycles.count);
    std::ranges::rotate(order,
                        order.begin() + static_cast<std::ptrdiff_t>(opening * domain_chips / openings % order.size()));
    return order;
  }

  std::vector<Chip> operator()(std::uint32_t ring) const {
    const std::vector<Chip> through_full = through_domain(full, ring);
    const std::vector<Chip> through_last = through_domain(last, ring);
    std::vector<Chip> members;
    members.reserve(std::size_t{domains} * domain_chips);
    for (std::uint32_t domain = 0; domain < domains; ++domain) {
      const std::vector<Chip>& order = domain + 1 < domains ? through_full : through_last;
      for (std::size_t index = 0; index < order.size(); ++index) {
        members.push_back(domain * domain_chips + order[domain % 2 == 0 ? index : order.size() - 1 - index]);
      }
    }
    return members;
  }
};

Teams many_rings(const Request& request) {
  const Layout& layout = request.layout;
  const DomainCycles full = domain_cycles(layout, layout.domain_chips);
  const std::uint32_t last_chips = layout.chips - (layout.domains() - 1) * layout.domain_chips;
  const std::uint32_t openings =
      layout.domains() == 1 ? 1 : std::clamp(most_rings / full.count, 1U, layout.domain_chips);
  const std::uint64_t count = std::clamp<std::uint64_t>(request.size.count / layout.chips / smallest_message, 1,
                                                        std::uint64_t{full.count} * openings);
  return {static_cast<std::uint32_t>(count), layout.chips,
          Rings{layout.domains(), layout.domain_chips, full,
                last_chips == layout.domain_chips ? full : domain_cycles(layout, last_chips), openings},
          [](std::uint32_t ring) { return Blocks{ring, 0}; }};
}

Program build(const Request& request) {
  const std::uint32_t ranks = request.layout.chips;
  const Teams rings = request.library.one_ring ? consecutive_teams(0, 1, ranks, 0, 1) : many_rings(request);
  Program program;
  program.parts.assign(rings.count, {{ceil_div<std::uint64_t>(request.size.count, rings.count)}, ranks});
  program.add(ring_stage(Phase::all_reduce, rings, program.parts.front()));
  return program;
}

}  // namespace

Algorithm ring_all_reduce() { return {"ring", Collective::all_reduce, build}; }

}  // namespace podsim
