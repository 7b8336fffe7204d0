// All-reduce in three steps: reduce-scatter inside each subgroup, ring all-reduce of each block among its owners in all
// subgroups, and all-gather inside each subgroup. A subgroup is a domain, or the chips under a leaf switch where a
// domain is one chip. Inside a subgroup the algorithm uses what suits the wiring: a torus's axes, a mesh's direct
// links, or a ring. A library may cross between subgroups by recursive halving and doubling instead of rings.
#include <algorithm>
#include <map>
#include <numeric>

#include "collectives/algorithms.h"
#include "collectives/algorithms/halving_steps.h"
#include "collectives/phases.h"
#include "collectives/torus_phases.h"

namespace podsim {
namespace {

/// How a group divides into subgroups, of which the last may be smaller. The buffer is cut into units that divide
/// evenly among the chips of any subgroup, and each unit into one chunk for each subgroup.
struct Subgroups {
  std::uint32_t count;
  std::uint32_t size;
  std::uint32_t last_size;
  bool both_ways;  // whether every other ring between the subgroups runs backwards
  std::uint64_t units = std::lcm<std::uint64_t>(size, last_size);

  std::uint64_t units_per_chip(std::uint32_t subgroup) const {
    return units / (subgroup + 1 < count ? size : last_size);
  }

  /// The chip of a subgroup that owns a unit.
  Chip owner(std::uint32_t subgroup, std::uint64_t unit) const {
    return subgroup * size + static_cast<Chip>(unit / units_per_chip(subgroup));
  }
};

Subgroups subgroups_of(const GroupLayout& layout, bool both_ways = false) {
  const std::uint32_t size = layout.domain_chips == 1 ? layout.leaf_chips : layout.domain_chips;
  const std::uint32_t count = ceil_div(layout.chips, size);
  return {count, size, layout.chips - (count - 1) * size, both_ways};
}

/// Part::owners for equal subgroups: chunk d of unit u ends at chip u of the d-th subgroup on its ring.
std::vector<std::uint32_t> owners_of(const Subgroups& subgroups) {
  std::vector<std::uint32_t> owners(subgroups.count * subgroups.size);
  for (std::uint32_t chunk = 0; chunk < owners.size(); ++chunk) {
    const std::uint32_t unit = chunk / subgroups.count;
    const std::uint32_t place = chunk % subgroups.count;
    owners[chunk] =
        (subgroups.both_ways && unit % 2 == 1 ? subgroups.count - 1 - place : place) * subgroups.size + unit;
  }
  return owners;
}

/// Consecutive units that have the same owner in each subgroup.
struct Run {
  std::uint64_t first;
  std::uint64_t length;
};

/// Runs of nearly the same length share a stage, padded to the longest, which keeps the stages few.
std::map<std::uint64_t, std::vector<Run>> runs_by_length(const Subgroups& subgroups) {
  constexpr std::uint64_t most_stages = 72;
  const std::uint64_t full = subgroups.units_per_chip(0);
  const std::uint64_t last = subgroups.units_per_chip(subgroups.count - 1);
  std::map<std::uint64_t, std::vector<Run>> runs;
  for (std::uint64_t unit = 0, units = subgroups.units; unit < units;) {
    const std::uint64_t length = std::min(full - unit % full, last - unit % last);
    runs[(length - 1) / (1 + (full - 1) / most_stages)].push_back({unit, length});
    unit += length;
  }
  return runs;
}

/// Adds the stages between subgroups: halving and doubling if `halves`, and otherwise rings. Returns the stages that
/// the next step must follow.
std::vector<StageId> add_across(const Subgroups& subgroups, bool halves, Phase phase, std::uint32_t part,
                                const std::vector<StageId>& after, Program& program) {
  if (subgroups.count == 1) return after;
  std::vector<StageId> added;
  for (const auto& alike : runs_by_length(subgroups)) {
    const std::vector<Run>& runs = alike.second;
    const auto teams = static_cast<std::uint32_t>(runs.size());
    const std::uint64_t longest = std::ranges::max(runs, {}, &Run::length).length;
    const auto blocks = [subgroups, part, runs, longest](std::uint32_t team) {
      return Blocks{part, runs[team].first * subgroups.count, longest - runs[team].length};
    };
    if (halves) {
      const auto owner = [subgroups, runs](std::uint32_t team, std::uint32_t subgroup) {
        return subgroups.owner(subgroup, runs[team].first);
      };
      added.push_back(add_halving_steps(phase, HalvingPeers::paired, {teams, subgroups.count, owner, blocks, longest},
                                        after, program));
      continue;
    }
    const auto owners = [subgroups, runs](std::uint32_t team) {
      std::vector<Chip> members(subgroups.count, subgroups.owner(0, runs[team].first));
      for (std::uint32_t subgroup = 0; subgroup < subgroups.count; ++subgroup)
        members[subgroup] += subgroup * subgroups.size;
      members.back() = subgroups.owner(subgroups.count - 1, runs[team].first);
      if (subgroups.both_ways && team % 2 == 1) std::ranges::reverse(members);
      return members;
    };
    Stage stage = ring_stage(phase, {teams, subgroups.count, owners, blocks, longest}, program.parts[part]);
    stage.after = after;
    added.push_back(program.add(std::move(stage)));
  }
  return added;
}

/// Adds one phase inside every subgroup, as an exchange if `direct` and otherwise as a ring. Returns the new stages.
std::vector<StageId> add_inside(const Subgroups& subgroups, bool direct, Phase phase, const std::vector<StageId>& after,
                                Program& program) {
  const Part part = program.parts.front();
  std::vector<StageId> added;
  const auto add = [&](std::uint32_t first_subgroup, std::uint32_t count, std::uint32_t size) {
    if (count == 0 || size == 1) return;
    const Teams teams = consecutive_teams(first_subgroup * subgroups.size, count, size, 0, part.chunks / size);
    Stage stage = direct ? exchange_stage(phase, teams, part) : ring_stage(phase, teams, part);
    stage.after = after;
    added.push_back(program.add(std::move(stage)));
  };
  const std::uint32_t full = subgroups.last_size == subgroups.size ? subgroups.count : subgroups.count - 1;
  add(0, full, subgroups.size);
  add(full, subgroups.count - full, subgroups.last_size);
  return added;
}

Program build_hierarchical(const Request& request) {
  const GroupLayout& layout = request.layout;
  const Subgroups subgroups =
      subgroups_of(layout, request.library.rings_both_ways && !request.library.halves_between_domains);
  const Phase phase = phase_of(request.collective);
  Program program;
  const auto across = [&](std::uint32_t part, const std::vector<StageId>& after) {
    program.parts[part].owners = [subgroups] { return owners_of(subgroups); };
    return add_across(subgroups, request.library.halves_between_domains, phase, part, after, program);
  };
  if (layout.torus && layout.domain_chips > 1) {
    add_torus_channels(request, subgroups.count, across, program);
    return program;
  }
  const bool direct = layout.full_mesh && layout.domain_chips > 1;
  const std::uint32_t part = program.add(Part{request.size, subgroups.units * subgroups.count});
  std::vector<StageId> last;
  if (phase != Phase::all_gather) last = add_inside(subgroups, direct, Phase::reduce_scatter, {}, program);
  last = across(part, last);
  if (phase != Phase::reduce_scatter) add_inside(subgroups, direct, Phase::all_gather, last, program);
  return program;
}

std::string_view why_no_hierarchical(const GroupLayout& layout) {
  const Subgroups subgroups = subgroups_of(layout);
  return subgroups.size == subgroups.last_size ? "" : "it needs the same number of ranks in each domain or leaf";
}

}  // namespace

std::vector<Algorithm> hierarchical_algorithms() {
  using enum Collective;
  return {{"hierarchical", all_reduce, build_hierarchical},
          {"hierarchical", all_gather, build_hierarchical, why_no_hierarchical},
          {"hierarchical", reduce_scatter, build_hierarchical, why_no_hierarchical}};
}

}  // namespace podsim
