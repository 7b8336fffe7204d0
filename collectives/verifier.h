// Proves a program correct by running it on symbols: each chunk of each rank holds the set of ranks that have
// contributed to it.
//
// The verifier checks that every rank ends with the right contributions, that none is added twice, that each message is
// large enough for its payload, and that a send reads nothing that the dependencies do not put before it. It needs
// memory for ranks x chunks sets, and its time grows with the chunks moved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collectives/collective.h"
#include "collectives/grouping.h"
#include "collectives/program.h"

namespace podsim {

inline constexpr std::uint32_t most_verified_ranks = 512;

/// Describes the first flaw in a program for this collective, or returns nothing if the program is correct. Throws an
/// InputError for more than `most_verified_ranks` ranks.
std::optional<std::string> find_flaw(const Program& program, Collective collective, const Grouping& grouping,
                                     Bytes size);

}  // namespace podsim
