// Reduce-scatter in ceil(log2 n) steps, each sending half of what is left twice as far, and all-gather in reverse.
// For a power of two, rank i trades with i xor distance, which keeps the large steps inside a domain. For any other
// count it sends to i + distance (Bruck's schedule), which takes no more bytes and no extra step.
#include "collectives/algorithms.h"
#include "collectives/algorithms/halving_steps.h"

namespace podsim {
namespace {

Program build_halving_doubling(const Request& request) {
  Program program;
  program.add(Part{request.size, request.layout.chips});
  add_halving_steps(phase_of(request.collective), HalvingPeers::paired, {.size = request.layout.chips}, {}, program);
  return program;
}

}  // namespace

std::vector<Algorithm> halving_doubling_algorithms() {
  using enum Collective;
  return {{"halving-doubling", all_reduce, build_halving_doubling},
          {"halving-doubling", all_gather, build_halving_doubling},
          {"halving-doubling", reduce_scatter, build_halving_doubling}};
}

}  // namespace podsim
