// All-reduce in three steps: reduce-scatter inside each group, ring all-reduce of each block among its owners in all
// groups, and all-gather inside each group. A group is a domain, or the chips of a leaf where a domain is one chip.
// Inside a group it uses what suits the wiring: a torus's axes, a mesh's direct links, or a ring.
#include <algorithm>
#include <map>
#include <numeric>

#include "collectives/algorithms.h"
#include "collectives/phases.h"
#include "collectives/torus_phases.h"

namespace podsim {
namespace {

/// The last group may be smaller. The buffer is cut into units that divide evenly among the chips of any group, and
/// each unit into one chunk for each group.
struct Groups {
  std::uint32_t count;
  std::uint32_t size;
  std::uint32_t last_size;

  std::uint64_t units() const { return std::lcm<std::uint64_t>(size, last_size); }
  std::uint64_t units_per_chip(std::uint32_t group) const { return units() / (group + 1 < count ? size : last_size); }
};

Groups groups_of(const Blueprint& blueprint) {
  const std::uint32_t size = blueprint.domain_chips == 1 && blueprint.clos
                                 ? std::min(blueprint.clos->chips_per_leaf, blueprint.chips)
                                 : blueprint.domain_chips;
  const std::uint32_t count = ceil_div(blueprint.chips, size);
  return {count, size, blueprint.chips - (count - 1) * size};
}

/// The runs of units that have one owner in every group: their first units, by length.
std::map<std::uint64_t, std::vector<std::uint64_t>> runs_of(const Groups& groups) {
  const std::uint64_t full = groups.units_per_chip(0);
  const std::uint64_t last = groups.units_per_chip(groups.count - 1);
  std::map<std::uint64_t, std::vector<std::uint64_t>> runs;
  for (std::uint64_t unit = 0, units = groups.units(); unit < units;) {
    const std::uint64_t length = std::min(full - unit % full, last - unit % last);
    runs[length].push_back(unit);
    unit += length;
  }
  return runs;
}

std::vector<StageId> add_across(const Groups& groups, std::uint32_t part, const std::vector<StageId>& after,
                                Program& program) {
  if (groups.count == 1) return after;
  std::vector<StageId> added;
  for (const auto& runs : runs_of(groups)) {
    const auto owners = [groups, firsts = runs.second](std::uint32_t team) {
      std::vector<Chip> members(groups.count, static_cast<Chip>(firsts[team] / groups.units_per_chip(0)));
      members.back() = static_cast<Chip>(firsts[team] / groups.units_per_chip(groups.count - 1));
      for (std::uint32_t group = 0; group < groups.count; ++group) members[group] += group * groups.size;
      return members;
    };
    const auto blocks = [groups, part, firsts = runs.second](std::uint32_t team) {
      return Blocks{part, firsts[team] * groups.count};
    };
    const Teams teams{static_cast<std::uint32_t>(runs.second.size()), groups.count, owners, blocks, runs.first};
    Stage stage = ring_stage(Phase::all_reduce, teams, program.parts[part]);
    stage.after = after;
    added.push_back(program.add(std::move(stage)));
  }
  return added;
}

std::vector<StageId> add_inside(const Groups& groups, bool direct, Phase phase, const std::vector<StageId>& after,
                                Program& program) {
  const Part part = program.parts.front();
  std::vector<StageId> added;
  const auto add = [&](std::uint32_t first_group, std::uint32_t count, std::uint32_t size) {
    if (count == 0 || size == 1) return;
    const Teams teams = consecutive_teams(first_group * groups.size, count, size, 0, part.chunks / size);
    Stage stage = direct ? exchange_stage(phase, teams, part) : ring_stage(phase, teams, part);
    stage.after = after;
    added.push_back(program.add(std::move(stage)));
  };
  const std::uint32_t full = groups.last_size == groups.size ? groups.count : groups.count - 1;
  add(0, full, groups.size);
  add(full, groups.count - full, groups.last_size);
  return added;
}

Program build(const Request& request) {
  const Blueprint& blueprint = request.blueprint;
  const Groups groups = groups_of(blueprint);
  Program program;
  const auto across = [&](std::uint32_t part, const std::vector<StageId>& after) {
    return add_across(groups, part, after, program);
  };
  if (blueprint.torus && blueprint.domain_chips > 1) {
    add_torus_channels(request, groups.count, across, program);
    return program;
  }
  const bool direct = blueprint.is_full_mesh() && blueprint.domain_chips > 1;
  const std::uint32_t part = program.add(Part{request.size, groups.units() * groups.count});
  const std::vector<StageId> scattered = add_inside(groups, direct, Phase::reduce_scatter, {}, program);
  add_inside(groups, direct, Phase::all_gather, across(part, scattered), program);
  return program;
}

}  // namespace

Algorithm hierarchical_all_reduce() { return {"hierarchical", Collective::all_reduce, build}; }

}  // namespace podsim
