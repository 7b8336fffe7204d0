// All-to-all in one round: every rank sends each other rank its piece.
#include "collectives/algorithms.h"
#include "collectives/phases.h"

namespace podsim {
namespace {

Program build(const Request& request) {
  const Layout& layout = request.layout;
  Program program;
  const std::uint32_t part = program.add(Part{request.size, layout.chips});
  // The pieces move as in a reduce-scatter; they are only kept apart instead of added.
  Stage stage =
      exchange_stage(Phase::reduce_scatter, consecutive_teams(0, 1, layout.chips, part, 1), program.parts[part]);
  if (layout.torus) {
    stage.peer = [torus = *layout.torus, domains = layout.domains()](std::uint32_t rank, std::uint32_t offset) {
      const std::uint32_t chips = torus.chips();
      return (rank / chips + offset / chips) % domains * chips +
             torus.shift(rank % chips, torus.position(offset % chips));
    };
    stage.same_from_every_chip = layout.domains() == 1;
  }
  program.add(std::move(stage));
  return program;
}

}  // namespace

Algorithm direct_all_to_all() { return {"direct", Collective::all_to_all, build}; }

}  // namespace podsim
