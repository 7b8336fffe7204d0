// The algorithms and protocols that a library can run a call with, and the program that each gives. None of this needs
// a fabric, so a whole sweep is checked before one is built.
#pragma once

#include <vector>

#include "library/collective_call.h"

namespace podsim {

/// Returns the algorithms that can run on the call's groups, whether or not the library offers them.
std::vector<const Algorithm*> usable_algorithms(const CollectiveCall& call, const LibraryParameters& parameters);

/// Whether the library may pick the algorithm by itself. An override may also name one that is not offered.
bool is_offered(const Algorithm& algorithm, const LibraryParameters& parameters);

/// Returns the choices that the call's overrides leave, in the order of the registry. There may be none.
std::vector<Choice> candidates_for(const CollectiveCall& call, const LibraryParameters& parameters);

/// Returns the program that the call runs as with `choice`, the library's costs included. It is not for `optimal`,
/// which only CollectiveLibrary::lower can build.
Program lower(const CollectiveCall& call, const Choice& choice, const LibraryParameters& parameters);

}  // namespace podsim
