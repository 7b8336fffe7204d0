#include "workloads/chakra/replay.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/error.h"
#include "core/limits.h"
#include "engine/flow/flow_engine.h"
#include "settings/keys.h"
#include "workloads/chakra/trace_collectives.h"
#include "workloads/chakra/trace_run.h"
#include "workloads/msccl/chunk_program.h"

namespace podsim {
namespace {

void refuse_keys(const Point& point, const Names& keys, std::string_view what) {
  for (const std::string_view key : keys) {
    if (point.find(key) != nullptr) throw InputError("{}: {} already says this; leave it out", point.origin(key), what);
  }
}

/// Strikes out the wishes that the collective has been granted.
void note_granted(const Scenario& collective, Settings& unmet) {
  const Choice& choice = collective.candidates.front();
  std::erase_if(unmet, [&](const auto& wish) {
    const std::string& name = wish.second.values.front();
    if (wish.first == "algorithm") return choice.algorithm->name == name;
    return choice.protocol && protocol_kinds.at(*choice.protocol).name == name;
  });
}

std::string describe_unmet(const Settings& unmet, std::string_view what) {
  if (unmet.empty()) return "";
  const Setting& wish = unmet.begin()->second;
  return fmt::format("{}: '{}' cannot run {} on this system; choose another, or auto", wish.origin, wish.values.front(),
                     what);
}

void read_roofline(const Point& point, Replay& replay) {
  const chakra::Trace& trace = *replay.trace;
  const auto node = std::ranges::find_if(trace.nodes, &chakra::TraceNode::needs_roofline);
  if (node == trace.nodes.end()) return;
  for (const char* key : {"chip.tflops", "chip.memory_bandwidth"}) {
    if (point.has(key)) continue;
    throw InputError("{}: {} has no duration, and {} has no {} to derive one from; give --set {}=VALUE", trace.name,
                     trace.describe(static_cast<chakra::NodeIndex>(node - trace.nodes.begin())), point.text("name"),
                     key, key);
  }
  replay.peak_flops = point.number("chip.tflops") * 1e12;
  replay.memory_bandwidth = point.bandwidth("chip.memory_bandwidth");
}

void read_trace(const Point& point, const LibraryParameters& library, const Blueprint& blueprint, Replay& replay,
                Scenario& scenario) {
  const chakra::Trace& trace = *replay.trace;
  refuse_keys(point, {"size"}, "the trace");
  if (point.has("comm_size"))
    replay.comm_size =
        static_cast<CommSize>(require_name(point.text("comm_size"), key_named("comm_size").choices, "size"));
  read_roofline(point, replay);
  Settings unmet = replay.wishes;
  std::set<CollectiveSignature> seen;
  std::set<std::uint32_t> groups;
  for (const chakra::CollectiveInstance& instance : trace.collectives) {
    scenario.size.count += instance.bytes.count;
    if (groups.insert(instance.group).second) seats_of(replay, instance.group);
    if (!unmet.empty() && seen.emplace(instance).second)
      note_granted(collective_of(replay, CollectiveSignature(instance), library, blueprint), unmet);
  }
  for (const chakra::TraceNode& node : trace.nodes)
    scenario.size.count += node.kind == chakra::NodeKind::send ? node.bytes.count : 0;
  if (!trace.collectives.empty()) replay.unmet_wish = describe_unmet(unmet, "any of the trace's collectives");
}

void read_algorithm(const Point& point, const LibraryParameters& library, const Blueprint& blueprint, Replay& replay,
                    Scenario& scenario) {
  refuse_keys(point, {"protocol"}, "the algorithm's file");
  scenario.size = point.bytes("size");
  Settings unmet = replay.wishes;
  if (const auto collective = collective_of(replay.algorithm->goal)) {
    const Scenario offered = wished_collective(replay, *collective, scenario.size,
                                               {replay.chips, replay.algorithm->ranks()}, library, blueprint);
    scenario.collective = offered.collective;
    scenario.groups = offered.groups;
    scenario.groups_in_rank_order = offered.groups_in_rank_order;
    replay.builtin = scenario;
    replay.builtin->candidates = offered.candidates;
    note_granted(offered, unmet);
  }
  replay.unmet_wish = describe_unmet(unmet, "the file's collective");
}

/// The file's own, or else the last that the library has.
ProtocolId protocol_of(const msccl::ChunkAlgorithm& algorithm, const LibraryParameters& library) {
  if (library.protocols.at(algorithm.protocol)) return algorithm.protocol;
  ProtocolId other;
  for (std::size_t id = 0; id < protocol_kinds.size(); ++id) {
    if (library.protocols.at(id) && protocol_kinds.at(id).family == ProtocolFamily::chained) other = id;
  }
  return other;
}

Simulation forecast_algorithm(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                              const RunContext& context) {
  const Replay& replay = *scenario.replay;
  const ProtocolId protocol = protocol_of(*replay.algorithm, library);
  const bool spans_domains = std::ranges::any_of(replay.chips, [&](Chip chip) {
    return chip != replay.chips[0] && fabric.tier_between(replay.chips[0], chip) == Tier::scale_out;
  });
  Program program = program_of(*replay.algorithm, scenario.size, replay.chips);
  const bool copies = replay.builtin && !moves_whole_buffer(scenario.collective);
  add_costs(protocol, library, {copies ? scenario.size.count / replay.chips.size() : 0},
            spans_domains ? Tier::scale_out : Tier::scale_up, program);
  program.late = scenario.late;
  Outcome outcome = run_flow_engine(fabric, program, flow_options(scenario, context));
  return {.outcome = std::move(outcome),
          .program = std::make_shared<const Program>(std::move(program)),
          .replayed = std::make_shared<Replayed>(
              Replayed{.protocol = std::string(protocol ? protocol_kinds.at(*protocol).name : "")})};
}

}  // namespace

bool is_replay(const Point& point) {
  return point.contents<chakra::Trace>("traffic") != nullptr ||
         point.contents<msccl::ChunkAlgorithm>("traffic") != nullptr;
}

std::uint32_t ranks_of_replay(const Point& point) {
  if (const auto* algorithm = point.contents<msccl::ChunkAlgorithm>("traffic")) return algorithm->ranks();
  const chakra::Trace& trace = *point.contents<chakra::Trace>("traffic");
  if (!trace.is_repeated()) return trace.ranks;
  if (trace.named_ranks < 2) return 0;
  std::uint64_t span = 1;
  for (const chakra::ProcessGroup& group : trace.groups) {
    if (span_of(group) > 0) span = std::min<std::uint64_t>(std::lcm(span, span_of(group)), limits::ranks);
  }
  return static_cast<std::uint32_t>(span * ceil_div<std::uint64_t>(trace.named_ranks, span));
}

Scenario read_replay(Scenario scenario, const Point& point, const LibraryParameters& library,
                     const Blueprint& blueprint, std::vector<Chip> chips) {
  Replay replay{point.contents<chakra::Trace>("traffic"), point.contents<msccl::ChunkAlgorithm>("traffic"),
                std::move(chips)};
  const std::string& name = replay.trace != nullptr ? replay.trace->name : replay.algorithm->file;
  refuse_keys(point, {"collective", "group_size", "group_stride", "skew", "matrix", "job"}, name);
  if (replay.chips.empty()) {
    replay.chips.resize(blueprint.chips);
    std::iota(replay.chips.begin(), replay.chips.end(), 0);
  }
  if (replay.trace == nullptr || !replay.trace->is_repeated()) {
    const std::uint32_t ranks = ranks_of_replay(point);
    if (ranks > blueprint.chips)
      throw InputError("{}: {} has {} ranks, but the fabric only {}",
                       point.origin(point.has("ranks") ? "ranks" : "shape"), name, ranks, blueprint.chips);
    replay.chips.resize(ranks);
  }
  for (const char* key : {"algorithm", "protocol"}) {
    if (point.text(key) != "auto") replay.wishes[key] = {{std::string(point.text(key))}, point.origin(key)};
  }
  (replay.trace != nullptr ? read_trace : read_algorithm)(point, library, blueprint, replay, scenario);
  scenario.may_fold = false;
  scenario.replay = std::make_shared<const Replay>(std::move(replay));
  return scenario;
}

Simulation forecast_replay(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                           const RunContext& context) {
  return (scenario.replay->trace != nullptr ? forecast_trace : forecast_algorithm)(fabric, library, scenario, context);
}

void conclude_replay(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                     const RunContext& context, Simulation& simulation) {
  const Replay& replay = *scenario.replay;
  Replayed& replayed = *simulation.replayed;
  if (replay.trace != nullptr)
    replayed.overlap =
        overlap_of(*replay.trace, *simulation.program, std::exchange(replayed.event_stages, {}), simulation.outcome);
  if (!replay.builtin) return;
  const Simulation rival = simulate(fabric, library, *replay.builtin, {context.threads, false, context.progress});
  replayed.builtin_algorithm = rival.choice.algorithm->name;
  replayed.builtin_s = rival.outcome.time_s;
}

double replay_bound_s(const Scenario& scenario, const LibraryParameters& library, const Blueprint& blueprint,
                      const LowerBound& bound) {
  const Replay& replay = *scenario.replay;
  if (replay.trace != nullptr) return trace_bound_s(replay, library, blueprint, bound);
  if (replay.builtin) return bound.seconds(scenario.collective, scenario.grouping(), scenario.size);
  return bound.seconds(program_of(*replay.algorithm, scenario.size, replay.chips));
}

}  // namespace podsim
