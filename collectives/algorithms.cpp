#include "collectives/algorithms.h"

#include <array>
#include <memory>

namespace podsim {
namespace {

/// Like groups share each stage, which has one group's teams after another's.
void add_for_each_group(Program of_one, const Grouping& grouping, const std::vector<std::uint32_t>& groups,
                        Program& program) {
  const auto shared_groups = std::make_shared<const std::vector<std::uint32_t>>(groups);
  const auto first_stage = static_cast<StageId>(program.stages.size());
  const auto first_part = static_cast<std::uint32_t>(program.parts.size());
  program.parts.insert(program.parts.end(), of_one.parts.begin(), of_one.parts.end());
  for (Stage& stage : of_one.stages) {
    stage.members = [=, teams = stage.teams, positions = stage.members](std::uint32_t team) {
      std::vector<Chip> members = positions(team % teams);
      for (Chip& member : members) member = grouping.member((*shared_groups)[team / teams], member);
      return members;
    };
    stage.cargo = [=, teams = stage.teams, cargo_of = stage.cargo](Send send) {
      send.team %= teams;
      send.from = grouping.position_of(send.from);
      Cargo cargo = cargo_of(send);
      cargo.part += first_part;
      return cargo;
    };
    stage.teams *= static_cast<std::uint32_t>(groups.size());
    stage.same_from_every_chip = false;
    for (StageId& earlier : stage.after) earlier += first_stage;
    program.add(std::move(stage));
  }
}

}  // namespace

std::span<const Algorithm> algorithms() {
  static const std::array registry{ring_all_reduce(), torus_all_reduce(), hierarchical_all_reduce(),
                                   direct_all_to_all()};
  return registry;
}

Names algorithm_names() {
  Names names;
  for (const Algorithm& algorithm : algorithms()) {
    if (!find_name(algorithm.name, names)) names.push_back(algorithm.name);
  }
  return names;
}

std::string_view obstacle_to(const Algorithm& algorithm, const Groups& groups) {
  for (const LikeGroups& like : groups.sorts) {
    const std::string_view obstacle = algorithm.obstacle == nullptr ? "" : algorithm.obstacle(like.layout);
    if (!obstacle.empty()) return obstacle;
  }
  return "";
}

Program build_program(const Algorithm& algorithm, const Groups& groups, const Library& library, Bytes size) {
  Program program;
  if (groups.grouping.size < 2 || size.count == 0) return program;
  for (const LikeGroups& like : groups.sorts) {
    Program of_one = algorithm.build({like.layout, library, size});
    if (groups.grouping.count() == 1) {
      program = std::move(of_one);
    } else {
      add_for_each_group(std::move(of_one), groups.grouping, like.groups, program);
    }
  }
  program.launch_latency = library.launch_latency;
  program.step_latency = library.step_latency;
  return program;
}

}  // namespace podsim
