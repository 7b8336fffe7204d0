#include "library/collective_library.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>

#include "collectives/synthesis/schedule_program.h"
#include "engine/flow/alike_stages.h"
#include "engine/flow/flow_engine.h"
#include "engine/flow/pruning_bound.h"
#include "library/shortlist.h"
#include "topology/builder/builder.h"
#include "topology/cut_off.h"
#include "topology/unrouted_pair.h"

namespace podsim {
namespace {

/// Times within this ratio count as equal, and then the earlier choice of the registry wins.
constexpr double equal_times = 1 + 1e-9;

struct Candidate {
  Choice choice;
  std::shared_ptr<const Program> program;
  double pruning_bound_s;
};

Bytes largest_packet(const Fabric& fabric) {
  return std::max(fabric.cable(Tier::scale_up).packet, fabric.cable(Tier::scale_out).packet);
}

bool beats(const ChosenRun& trial, const ChosenRun& best) {
  const double trial_s = trial.simulation.outcome.time_s;
  const double best_s = best.simulation.outcome.time_s;
  return trial_s * equal_times < best_s || (trial_s <= best_s * equal_times && trial.choice < best.choice);
}

}  // namespace

CollectiveLibrary::CollectiveLibrary(const Fabric& fabric, const LibraryParameters& parameters, std::uint64_t seed,
                                     const RunContext& context, std::shared_ptr<ScheduleStore> schedules)
    : fabric_(fabric),
      parameters_(parameters),
      seed_(seed),
      context_(context.aside()),
      schedules_(std::move(schedules)) {}

const Fabric& CollectiveLibrary::designed_fabric() {
  if (fabric_.blueprint().faults.empty()) return fabric_;
  if (!without_faults_) {
    Blueprint designed = fabric_.blueprint();
    designed.faults.clear();
    without_faults_ = build_fabric(designed);
  }
  return *without_faults_;
}

const Fabric& CollectiveLibrary::starting_fabric() {
  if (fabric_.changes().empty()) return fabric_;
  if (!at_start_) {
    Blueprint blueprint = fabric_.blueprint();
    std::erase_if(blueprint.faults, [](const Fault& fault) { return fault.time > Time{}; });
    at_start_ = build_fabric(blueprint);
  }
  return *at_start_;
}

Program CollectiveLibrary::lower(const CollectiveCall& call, const Choice& choice) {
  if (choice.stand_in != nullptr) return podsim::lower(call, {choice.stand_in, choice.protocol}, parameters_);
  if (choice.algorithm->name != optimal_name) return podsim::lower(call, choice, parameters_);
  const Groups& groups = call.groups.by_domain();
  if (groups.grouping.size < 2 || call.size.count == 0) return {};
  Program program = program_of_schedules(*joint_schedule(call), groups, parameters_, choice.protocol, call.size,
                                         largest_packet(fabric_));
  // A pace that suits the start would hold the schedule back after a repair.
  for (Stage& stage : program.stages) stage.round_interval = fabric_.changes().empty() ? stage.round_interval : Time{};
  return program;
}

std::shared_ptr<const JointSchedule> CollectiveLibrary::joint_schedule(const CollectiveCall& call) {
  const ScheduleStore::Schedules all = schedules_->get(fabric_, call, parameters_, seed_, context_.progress);
  return {all, &best_for(*all, call.size, largest_packet(fabric_))};
}

std::shared_ptr<const Schedule> CollectiveLibrary::synthesized(const CollectiveCall& call) {
  const std::shared_ptr<const JointSchedule> joint = joint_schedule(call);
  return {joint, joint->by_group.data()};
}

ChosenRun CollectiveLibrary::run_alone(const CollectiveCall& call, const RunContext& context) {
  return fastest_on(is_optimal(call) ? fabric_ : designed_fabric(), call, context);
}

ChosenRun CollectiveLibrary::fastest_on(const Fabric& fabric, const CollectiveCall& call, const RunContext& context) {
  std::vector<Candidate> candidates;
  const std::vector<Choice> shortlist = shortlist_for(call, parameters_);
  // An imported graph, or a damaged fabric, may join only the pairs that some of the candidates need.
  std::exception_ptr no_route;
  const auto if_routed = [&](const auto& action) {
    try {
      action();
    } catch (const UnroutedPair&) {
      no_route = std::current_exception();
    } catch (const CutOff&) {
      no_route = std::current_exception();
    }
  };
  for (const Choice& choice : shortlist) {
    if_routed([&] {
      const auto program = std::make_shared<const Program>(lower(call, choice));
      candidates.push_back({choice, program, shortlist.size() == 1 ? 0 : pruning_bound_s(fabric, *program)});
    });
  }
  // In this order, most candidates that are far slower than the best are never run.
  std::ranges::stable_sort(candidates, {}, &Candidate::pruning_bound_s);

  std::optional<ChosenRun> best;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const Candidate& candidate = candidates[index];
    if (best && candidate.pruning_bound_s > best->simulation.outcome.time_s * equal_times) break;
    const EngineOptions options = engine_options(seed_, context.part(index, candidates.size()));
    const auto engine = [&](const Fabric& on, const Program& program) {
      return run_flow_engine(on, program, classes_worth_caching(on, program), options);
    };
    if_routed([&] {
      ChosenRun trial{candidate.choice, run_program(fabric, candidate.program, call.may_fold, engine)};
      if (!best || beats(trial, *best)) best = std::move(trial);
    });
  }
  if (!best && no_route) std::rethrow_exception(no_route);
  return std::move(best).value_or(ChosenRun{});
}

Choice CollectiveLibrary::choose_uncached(const CollectiveCall& call) {
  const std::vector<Choice> candidates = shortlist_for(call, parameters_);
  try {
    return candidates.size() == 1 ? candidates.front() : run_alone(call, context_).choice;
  } catch (const CutOff&) {
    return candidates.front();  // it fails in the same way when it runs
  } catch (const UnroutedPair&) {
    return candidates.front();
  }
}

CollectiveLibrary::Cached& CollectiveLibrary::cached(const CollectiveCall& call) {
  const Groups& groups = call.groups.by_domain();
  std::vector<GroupLayout> layouts;
  layouts.reserve(groups.by_layout.size());
  for (const auto& alike : groups.by_layout) layouts.push_back(alike.layout);
  const std::uint32_t domains =
      parameters_.estimates || is_expert_exchange(call.collective) ? call.groups.most_domains() : 0;
  const std::vector<Chip> chips = is_optimal(call) ? members_and_roots(groups.grouping) : std::vector<Chip>();
  std::vector<Cached>& entries =
      cache_[{call.collective, call.size, call.overrides, groups.span_domains, domains, call.routing, chips}];
  const auto found = std::ranges::find(entries, layouts, &Cached::layouts);
  return found != entries.end() ? *found : entries.emplace_back(Cached{std::move(layouts)});
}

void CollectiveLibrary::time(const CollectiveCall& call, Cached& entry) {
  // Such a call may run at any time, so the times of later faults say nothing about it.
  const ChosenRun run = fastest_on(is_optimal(call) ? starting_fabric() : designed_fabric(), call, context_);
  entry.choice = run.choice;
  entry.seconds = run.simulation.outcome.time_s;
}

Choice CollectiveLibrary::choose(const CollectiveCall& call) {
  Cached& entry = cached(call);
  if (entry.choice) return *entry.choice;
  const std::vector<Choice> candidates = shortlist_for(call, parameters_);
  if (candidates.size() == 1) return candidates.front();
  time(call, entry);
  return *entry.choice;
}

double CollectiveLibrary::seconds_alone(const CollectiveCall& call) {
  Cached& entry = cached(call);
  if (!entry.seconds) time(call, entry);
  return *entry.seconds;
}

}  // namespace podsim
