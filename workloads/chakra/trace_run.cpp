#include "workloads/chakra/trace_run.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/limits.h"
#include "engine/flow/flow_engine.h"
#include "workloads/chakra/list_schedule.h"

namespace podsim::chakra {
namespace {

/// Returns a transfer with the size and costs of `model`, between these chips.
Stage with_ends(const Stage& model, Chip from, Chip to) {
  Stage stage = transfer_stage(from, to, model.message);
  if (stage.pattern == Pattern::delay) return stage;
  stage.wait = model.wait;
  stage.costs = model.costs;
  return stage;
}

Time time_within_limit(double seconds) { return {std::llround(std::min(seconds, limits::simulated_seconds) * 1e12)}; }

/// Asks the library for the program of each distinct collective or message once.
class CommunicationCache {
 public:
  CommunicationCache(const Fabric& fabric, CollectiveLibrary& library, const PlacedTrace& placed)
      : fabric_(fabric), library_(library), placed_(placed) {}

  /// The reference stays valid until the next call.
  const Communication& of(NodeIndex event) {
    const TraceNode& node = placed_.trace.nodes[event];
    return node.kind == NodeKind::send ? of_send(node)
                                       : of_collective(CollectiveSignature(placed_.trace.collectives[node.match]));
  }

  std::string algorithms() const { return fmt::to_string(fmt::join(algorithms_, "+")); }
  std::string protocols() const { return fmt::to_string(fmt::join(protocols_, "+")); }

 private:
  Communication make(const CollectiveCall& call) {
    const Time alone = time_within_limit(library_.seconds_alone(call));
    const Choice choice = library_.choose(call);
    Communication communication{library_.lower(call, choice), alone};
    for (Stage& stage : communication.program.stages) stage = with_shared_members(std::move(stage));
    if (communication.program.stages.empty()) return communication;
    algorithms_.insert(choice.algorithm->name);
    if (choice.protocol) protocols_.insert(protocol_kinds.at(*choice.protocol).name);
    return communication;
  }

  const Communication& of_collective(const CollectiveSignature& signature) {
    const auto found = collectives_.try_emplace(signature);
    Communication& communication = found.first->second;
    if (!found.second) return communication;
    communication = make(placed_.call_of(signature));
    if (is_star(signature.operation) && !communication.program.stages.empty())
      communication = star_of(signature, communication);
    return communication;
  }

  /// Returns a whole gather or scatter, given one of its transfers.
  Communication star_of(const CollectiveSignature& signature, const Communication& transfer) const {
    const GroupChips members = placed_.chips_of(signature.group);
    const Stage& model = transfer.program.stages.front();
    Program star;
    for (std::size_t slot = 0; slot < members.chips.size(); ++slot) {
      const Chip root = members.chips[slot - slot % members.group_size];
      const Chip chip = members.chips[slot];
      if (chip == root) continue;
      star.add(signature.operation == Operation::gather ? with_ends(model, chip, root) : with_ends(model, root, chip));
      star.stages.back().name = name_of(signature.operation);
    }
    return {std::move(star), time_within_limit(transfer.alone.seconds() * (members.group_size - 1))};
  }

  const Communication& of_send(const TraceNode& node) {
    const Chip from = placed_.chips[node.rank];
    const Chip to = placed_.chips[node.peer_or_group];
    latest_message_ = {};
    if (from == to) return latest_message_;
    const Bytes size{std::max<std::uint64_t>(1, node.bytes.count)};  // an empty message must still arrive
    const auto found = messages_.try_emplace({size, fabric_.tier_between(from, to)});
    Communication& model = found.first->second;
    if (found.second) model = make(placed_.send_call(from, to, size));
    latest_message_.program.add(with_ends(model.program.stages.front(), from, to));
    latest_message_.alone = model.alone;
    return latest_message_;
  }

  const Fabric& fabric_;
  CollectiveLibrary& library_;
  const PlacedTrace& placed_;
  std::map<CollectiveSignature, Communication> collectives_;
  std::map<std::pair<Bytes, Tier>, Communication> messages_;  // the first message of each size over each network
  Communication latest_message_;
  std::set<std::string_view> algorithms_;
  std::set<std::string_view> protocols_;
};

/// A repeated trace's collectives load the whole fabric, so it pays to make their streams once if they come back often.
/// Its delays are all of the same chips, and are class 0. Returns an empty list where it does not pay.
std::vector<StageRepeat> repeats_of(const Trace& trace, const TraceProgram& made) {
  constexpr std::size_t often = 4;
  if (!trace.is_repeated()) return {};
  std::vector<StageRepeat> by_stage(made.program.stages.size());
  std::map<CollectiveSignature, std::uint32_t> first_classes;
  std::uint32_t classes = 1;
  for (const EventStages& stages : made.event_stages) {
    const TraceNode& node = trace.nodes[stages.event];
    if (node.kind != NodeKind::collective) continue;
    const auto found = first_classes.try_emplace(CollectiveSignature(trace.collectives[node.match]), classes);
    for (StageId id = stages.first; id + 1 < stages.end; ++id)
      by_stage[id].stage_class = found.first->second + id - stages.first;
    if (found.second) classes += stages.end - stages.first - 1;
  }
  if (first_classes.empty() || trace.collectives.size() < often * first_classes.size()) by_stage.clear();
  return by_stage;
}

}  // namespace

TraceForecast forecast_trace(const Fabric& fabric, CollectiveLibrary& library, const PlacedTrace& placed,
                             const RunSettings& settings, const RunContext& context) {
  const Trace& trace = placed.trace;
  CommunicationCache communications(fabric, library, placed);
  StageSources sources{
      .duration_of = [&](NodeIndex node) { return placed.duration_of(trace.nodes[node]); },
      .communication_of = [&](NodeIndex event) -> const Communication& { return communications.of(event); }};
  for (std::uint32_t rank = 0; rank < trace.ranks; ++rank) {
    sources.delays.push_back(
        with_shared_members(delay_stage(trace.is_repeated() ? placed.chips : std::vector{placed.chips[rank]}, {})));
  }
  TraceProgram made = program_of(trace, sources);
  made.program.late = settings.late;

  Outcome outcome =
      run_flow_engine(fabric, made.program, repeats_of(trace, made), engine_options(settings.seed, context));
  return {{std::make_shared<const Program>(std::move(made.program)), std::move(outcome)},
          std::move(made.event_stages),
          communications.algorithms(),
          communications.protocols()};
}

double trace_bound_s(const PlacedTrace& placed, const LowerBound& bound) {
  const Trace& trace = placed.trace;
  std::map<CollectiveSignature, double> collectives_s;
  std::map<std::pair<Chip, Chip>, Bytes> sent;
  const double by_order_s = schedule_bound_s(trace, [&](NodeIndex event) {
    const TraceNode& node = trace.nodes[event];
    if (node.kind == NodeKind::host || node.kind == NodeKind::compute) return placed.duration_of(node).seconds();
    if (node.kind == NodeKind::send && node.rank != node.peer_or_group) {
      const std::pair ends(placed.chips[node.rank], placed.chips[node.peer_or_group]);
      sent[ends].count += node.bytes.count;
      return bound.seconds(ends.first, ends.second, node.bytes);
    }
    if (node.kind != NodeKind::collective) return 0.0;
    const auto found = collectives_s.try_emplace(CollectiveSignature(trace.collectives[node.match]));
    if (found.second) {
      const CollectiveCall call = placed.call_of(found.first->first);
      found.first->second = bound.seconds(call.collective, call.groups.grouping(), call.size);
    }
    return found.first->second;
  });
  Program transfers;
  for (const auto& entry : sent) transfers.add(transfer_stage(entry.first.first, entry.first.second, entry.second));
  return std::max(by_order_s, bound.seconds(transfers));
}

}  // namespace podsim::chakra
