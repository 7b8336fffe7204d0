#include "workloads/chakra/trace_run.h"

#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/limits.h"
#include "engine/flow/flow_engine.h"
#include "library/chooser.h"
#include "workloads/chakra/list_schedule.h"
#include "workloads/chakra/trace_collectives.h"

namespace podsim {
namespace {

using chakra::Exchange;
using chakra::NodeIndex;
using chakra::NodeKind;
using chakra::TraceNode;

/// A stage like `model`, between these chips.
Stage with_ends(const Stage& model, Chip from, Chip to) {
  Stage stage = transfer_stage(from, to, model.message);
  if (stage.pattern == Pattern::delay) return stage;
  stage.wait = model.wait;
  stage.costs = model.costs;
  return stage;
}

/// Makes each sort of collective or message once.
class Exchanges {
 public:
  Exchanges(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario, const RunContext& context)
      : fabric_(fabric),
        library_(library),
        replay_(*scenario.replay),
        chooser_(fabric, library, scenario.seed, context) {}

  const Exchange& of(NodeIndex event) {
    const TraceNode& node = replay_.trace->nodes[event];
    return node.kind == NodeKind::send ? of_send(node)
                                       : of_meeting(CollectiveSignature(replay_.trace->collectives[node.match]));
  }

  void name_choices(Replayed& replayed) const {
    replayed.algorithm = fmt::to_string(fmt::join(algorithms_, "+"));
    replayed.protocol = fmt::to_string(fmt::join(protocols_, "+"));
  }

 private:
  Exchange make(const Scenario& scenario) {
    const double alone_s = std::min(chooser_.seconds_alone(scenario), limits::simulated_seconds);
    const Choice choice = chooser_.choose(scenario);
    Exchange exchange{program_of(choice, library_, scenario), {std::llround(alone_s * 1e12)}};
    for (Stage& stage : exchange.program.stages) stage = cheap_to_copy(std::move(stage));
    if (exchange.program.stages.empty()) return exchange;
    algorithms_.insert(choice.algorithm->name);
    if (choice.protocol) protocols_.insert(protocol_kinds.at(*choice.protocol).name);
    return exchange;
  }

  const Exchange& of_meeting(const CollectiveSignature& sort) {
    const auto found = meetings_.try_emplace(sort);
    Exchange& exchange = found.first->second;
    if (!found.second) return exchange;
    exchange = make(collective_of(replay_, sort, library_, fabric_.blueprint()));
    if (is_star(sort.operation) && !exchange.program.stages.empty()) make_star(sort, exchange);
    return exchange;
  }

  /// From one of its transfers.
  void make_star(const CollectiveSignature& sort, Exchange& exchange) const {
    const Seats seats = seats_of(replay_, sort.group);
    Program star;
    for (std::size_t slot = 0; slot < seats.chips.size(); ++slot) {
      const Chip root = seats.chips[slot - slot % seats.group_size];
      const Chip chip = seats.chips[slot];
      const Stage& model = exchange.program.stages.front();
      if (chip == root) continue;
      star.add(sort.operation == chakra::Operation::gather ? with_ends(model, chip, root)
                                                           : with_ends(model, root, chip));
      star.stages.back().name = name_of(sort.operation);
    }

    const double alone_s = std::min(exchange.alone.seconds() * (seats.group_size - 1), limits::simulated_seconds);
    exchange = {std::move(star), {std::llround(alone_s * 1e12)}};
  }

  const Exchange& of_send(const TraceNode& node) {
    const Chip from = replay_.chips[node.rank];
    const Chip to = replay_.chips[node.peer_or_group];
    message_ = {};
    if (from == to) return message_;
    const Bytes size{std::max<std::uint64_t>(1, node.bytes.count)};  // an empty message must still arrive
    const auto found = messages_.try_emplace({size, fabric_.tier_between(from, to)});
    Exchange& model = found.first->second;
    if (found.second)
      model =
          make(wished_collective(replay_, Collective::send_recv, size, {{from, to}, 2}, library_, fabric_.blueprint()));
    message_.program.add(with_ends(model.program.stages.front(), from, to));
    message_.alone = model.alone;
    return message_;
  }

  const Fabric& fabric_;
  const LibraryParameters& library_;
  const Replay& replay_;
  Chooser chooser_;
  std::map<CollectiveSignature, Exchange> meetings_;
  std::map<std::pair<Bytes, Tier>, Exchange> messages_;
  Exchange message_;
  std::set<std::string_view> algorithms_;
  std::set<std::string_view> protocols_;
};

/// A repeated trace's collectives load the whole fabric, so it pays to make their streams once if they come back often.
/// Its delays are all of the same chips, and are sort 0. Empty where it does not pay.
std::vector<StageRepeat> repeats_of(const chakra::Trace& trace, const chakra::TraceProgram& made) {
  constexpr std::size_t often = 4;
  if (!trace.is_repeated()) return {};
  std::vector<StageRepeat> by_stage(made.program.stages.size());
  std::map<CollectiveSignature, std::uint32_t> first_sorts;
  std::uint32_t sorts = 1;
  for (const chakra::EventStages& piece : made.event_stages) {
    const TraceNode& node = trace.nodes[piece.event];
    if (node.kind != NodeKind::collective) continue;
    const auto found = first_sorts.try_emplace(CollectiveSignature(trace.collectives[node.match]), sorts);
    for (StageId id = piece.first; id + 1 < piece.end; ++id)
      by_stage[id].stage_class = found.first->second + id - piece.first;
    if (found.second) sorts += piece.end - piece.first - 1;
  }
  if (first_sorts.empty() || trace.collectives.size() < often * first_sorts.size()) by_stage.clear();
  return by_stage;
}

}  // namespace

Simulation forecast_trace(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                          const RunContext& context) {
  const Replay& replay = *scenario.replay;
  const chakra::Trace& trace = *replay.trace;
  Exchanges exchanges(fabric, library, scenario, context);
  chakra::Staging staging{.duration_of = [&](NodeIndex node) { return duration_of(replay, trace.nodes[node]); },
                          .exchange_of = [&](NodeIndex event) -> const Exchange& { return exchanges.of(event); }};
  for (std::uint32_t rank = 0; rank < trace.ranks; ++rank)
    staging.delays.push_back(
        cheap_to_copy(delay_stage(trace.is_repeated() ? replay.chips : std::vector{replay.chips[rank]}, {})));
  chakra::TraceProgram made = program_of(trace, staging);
  made.program.late = scenario.late;

  Outcome outcome = run_flow_engine(fabric, made.program, repeats_of(trace, made), flow_options(scenario, context));
  Replayed replayed{std::move(made.event_stages)};
  exchanges.name_choices(replayed);
  return {.outcome = std::move(outcome),
          .program = std::make_shared<const Program>(std::move(made.program)),
          .replayed = std::make_shared<Replayed>(std::move(replayed))};
}

double trace_bound_s(const Replay& replay, const LibraryParameters& library, const Blueprint& blueprint,
                     const LowerBound& bound) {
  const chakra::Trace& trace = *replay.trace;
  std::map<CollectiveSignature, double> meetings_s;
  std::map<std::pair<Chip, Chip>, Bytes> sent;
  const double by_order_s = shortest_seconds(trace, [&](NodeIndex event) {
    const TraceNode& node = trace.nodes[event];
    if (node.kind == NodeKind::host || node.kind == NodeKind::compute) return duration_of(replay, node).seconds();
    if (node.kind == NodeKind::send && node.rank != node.peer_or_group) {
      const std::pair ends(replay.chips[node.rank], replay.chips[node.peer_or_group]);
      sent[ends].count += node.bytes.count;
      return bound.seconds(ends.first, ends.second, node.bytes);
    }
    if (node.kind != NodeKind::collective) return 0.0;
    const auto found = meetings_s.try_emplace(CollectiveSignature(trace.collectives[node.match]));
    if (found.second) {
      const Scenario alone = collective_of(replay, found.first->first, library, blueprint);
      found.first->second = bound.seconds(alone.collective, alone.grouping(), alone.size);
    }
    return found.first->second;
  });
  Program transfers;
  for (const auto& entry : sent) transfers.add(transfer_stage(entry.first.first, entry.first.second, entry.second));
  return std::max(by_order_s, bound.seconds(transfers));
}

}  // namespace podsim
