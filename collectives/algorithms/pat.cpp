// NCCL's parallel aggregated trees (PAT). Each rank's piece follows a binomial tree of its own, and the pieces that
// cross the same distance travel as one message. An all-gather on 7 ranks sends 1 piece to the rank 4 away, then 2 to
// the rank 2 away, and then 3 to its neighbour. A reduce-scatter does the reverse.
#include "collectives/algorithms.h"
#include "collectives/algorithms/halving_steps.h"

namespace podsim {
namespace {

Program build_pat(const Request& request) {
  Program program;
  program.add(Part{request.size, request.layout.chips});
  add_halving_steps(phase_of(request.collective), HalvingPeers::shifted, {.size = request.layout.chips}, {}, program);
  return program;
}

std::string_view why_no_pat(const GroupLayout& layout) {
  return layout.domain_chips == 1 && layout.domains() > 1 ? "" : "it needs several domains, with one rank in each";
}

}  // namespace

std::vector<Algorithm> pat_algorithms() {
  const auto entry = [](Collective collective) {
    return Algorithm{.name = "pat",
                     .collective = collective,
                     .build = build_pat,
                     .unsupported_reason = why_no_pat,
                     .simple_only = true,
                     .offered_by_plain_name = false};
  };
  return {entry(Collective::all_gather), entry(Collective::reduce_scatter)};
}

}  // namespace podsim
