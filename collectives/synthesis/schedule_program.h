// Turns synthesised schedules into an ordinary program, with the library's software costs.
#pragma once

#include "collectives/assemble.h"
#include "collectives/synthesis/synthesis.h"

namespace podsim {

/// Returns how fast a chip that runs a synthesised schedule can feed all its links, or zero for no limit. It has all
/// the library's channels.
Bandwidth synthesized_send_rate(const LibraryParameters& library, ProtocolId protocol, const Groups& groups);

/// Returns one pipeline stage for each group, whose edges are those of all its trees or paths. Chunks are multiples of
/// `packet`, where a piece is that large. Each piece is paced, so that none takes the share of a link that another
/// needs.
Program program_of_schedules(const JointSchedule& joint, const Groups& groups, const LibraryParameters& library,
                             ProtocolId protocol, Bytes size, Bytes packet);

}  // namespace podsim
