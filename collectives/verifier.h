// Proves a program right by running it on symbols: each chunk of each rank holds the set of ranks that are in it.
//
// It checks that every rank ends with the right contributions, that none is added twice, that each message is large
// enough for its payload, and that a send reads nothing that the dependencies do not put before it.
// Memory is ranks x chunks sets, and time grows with the chunks moved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collectives/collective.h"
#include "collectives/grouping.h"
#include "collectives/program.h"

namespace podsim {

inline constexpr std::uint32_t most_verified_ranks = 512;

/// The first flaw found, or nothing if the program is right.
std::optional<std::string> find_flaw(const Program& program, Collective collective, const Grouping& grouping,
                                     Bytes size);

}  // namespace podsim
