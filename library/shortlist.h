// The library's own rules for choosing among a call's candidates, which need no simulation.
#pragma once

#include <vector>

#include "library/collective_call.h"

namespace podsim {

/// Returns the candidates that the library's rules leave, of which the fastest by simulation is taken. That is the one
/// of least estimate, or those of one algorithm for an all-to-all. It is all of them if none has an estimate, or if the
/// call asks for the fastest.
std::vector<Choice> shortlist_for(const CollectiveCall& call, const LibraryParameters& parameters);

}  // namespace podsim
