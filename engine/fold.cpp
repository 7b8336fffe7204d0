#include "engine/fold.h"

#include <algorithm>

namespace podsim {

bool can_fold(const Fabric& fabric, const Program& program) {
  const Blueprint& blueprint = fabric.blueprint();
  return blueprint.torus && blueprint.torus->uniform() && blueprint.domains() == 1 && blueprint.faults.empty() &&
         program.late.empty() && !program.stages.empty() &&
         std::ranges::all_of(program.stages, &Stage::same_from_every_chip);
}

Fabric fold(const Fabric& fabric) {
  Wiring wiring(1);
  wiring.kinds = fabric.kinds();
  // Each axis has two consecutive ports: one up, and one down.
  for (std::uint32_t port = 0; port < fabric.ports(0); port += 2) {
    wiring.connect({0, port}, {0, port + 1}, fabric.link(fabric.link_at(0, port)).kind);
  }
  return {fabric.blueprint(), std::move(wiring), fabric.networks()};
}

Program fold(Program program) {
  for (Stage& stage : program.stages) {
    stage.teams = 1;
    stage.folded = true;
  }
  return program;
}

Detail unfold(const Detail& folded, const Fabric& fabric) {
  const auto for_every_chip = [&](const auto& of_one) {
    std::remove_cvref_t<decltype(of_one)> of_all;
    of_all.reserve(of_one.size() * fabric.chips());
    for (Chip chip = 0; chip < fabric.chips(); ++chip) of_all.insert(of_all.end(), of_one.begin(), of_one.end());
    return of_all;
  };
  return {folded.duration_s, for_every_chip(folded.link_bytes), for_every_chip(folded.link_busy_s),
          for_every_chip(folded.link_congestion), for_every_chip(folded.finish_s)};
}

}  // namespace podsim
