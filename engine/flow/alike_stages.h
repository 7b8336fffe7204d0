// Finds the stages of a program that have the same connections, whatever their sizes. The parts of a buffer often do,
// such as the six that go round a torus in different orders and then cross between domains alike.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "engine/flow/stage_repeat.h"
#include "topology/fabric.h"

namespace podsim {

/// Groups the indices of the stages that have the same connections and send rates, and so the same loads. Null entries
/// are left out. Members are compared by a 64-bit hash.
std::vector<std::vector<std::uint32_t>> group_alike_stages(std::span<const Stage* const> stages);

/// Returns a class of its own for each stage, if the program is large and so many of its stages are alike that the flow
/// engine runs it faster with a StreamCache. Otherwise returns no classes.
std::vector<StageRepeat> classes_worth_caching(const Fabric& fabric, const Program& program);

}  // namespace podsim
