// On one torus: reduce-scatter along each axis in turn, then all-gather back (see torus_phases.h).
#include "collectives/algorithms.h"
#include "collectives/torus_phases.h"

namespace podsim {
namespace {

Program build_torus(const Request& request) {
  Program program;
  add_torus_channels(request, 1, [](std::uint32_t, const std::vector<StageId>& after) { return after; }, program);
  return program;
}

std::string_view why_no_torus(const GroupLayout& layout) {
  if (!layout.torus) return "the ranks do not form a torus";
  return layout.domains() > 1 ? "these ranks span several tori" : "";
}

}  // namespace

std::vector<Algorithm> torus_algorithms() {
  using enum Collective;
  return {{"torus", all_reduce, build_torus, why_no_torus},
          {"torus", all_gather, build_torus, why_no_torus},
          {"torus", reduce_scatter, build_torus, why_no_torus}};
}

}  // namespace podsim
