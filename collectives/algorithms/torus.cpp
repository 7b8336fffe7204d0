// On one torus: reduce-scatter along each axis in turn, then all-gather back (see torus_phases.h).
#include "collectives/algorithms.h"
#include "collectives/torus_phases.h"

namespace podsim {
namespace {

Program build(const Request& request) {
  Program program;
  add_torus_channels(request, 1, [](std::uint32_t, const std::vector<StageId>& after) { return after; }, program);
  return program;
}

std::string_view unsupported_reason(const GroupLayout& layout) {
  if (!layout.torus) return "the ranks do not form a torus";
  return layout.domains() > 1 ? "these ranks span several tori" : "";
}

}  // namespace

std::vector<Algorithm> torus_algorithms() {
  using enum Collective;
  return {{"torus", all_reduce, build, unsupported_reason},
          {"torus", all_gather, build, unsupported_reason},
          {"torus", reduce_scatter, build, unsupported_reason}};
}

}  // namespace podsim
