#include "workloads/scenario.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/chakra/replay.h"
#include "workloads/jobs/job_ranks.h"
#include "workloads/placement.h"
#include "workloads/traffic/traffic.h"
#include "workloads/training/training.h"

namespace podsim {
namespace {

Grouping read_grouping(const Point& point, std::uint32_t ranks) {
  const std::uint32_t stride = point.small_count("group_stride");
  const std::uint32_t size = point.has("group_size") ? point.small_count("group_size") : std::max(1U, ranks / stride);
  if (ranks % (std::uint64_t{size} * stride) != 0) {
    throw InputError(
        "{}: {} ranks do not split into groups of {} with members {} apart; size x stride must divide the ranks",
        point.origin(point.has("group_size") ? "group_size" : "group_stride"), ranks, size, stride);
  }
  return {ranks, size, stride};
}

bool is_offered(const Algorithm& algorithm, const LibraryParameters& library) {
  const std::string qualified = fmt::format("{}:{}", name_of(algorithm.collective), algorithm.name);
  return std::ranges::any_of(library.algorithms,
                             [&](const std::string& name) { return name == algorithm.name || name == qualified; });
}

std::vector<const Algorithm*> usable_in(const Scenario& scenario, const LibraryParameters& library) {
  std::vector<const Algorithm*> usable;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective == scenario.collective &&
        why_unsupported(algorithm, scenario.groups_for(algorithm, library)).empty()) {
      usable.push_back(&algorithm);
    }
  }
  return usable;
}

bool is_uneven(const Point& point) { return point.has("skew") || point.has("matrix"); }

std::shared_ptr<const PairSizes> read_pieces(const Point& point, const Grouping& grouping,
                                             const std::vector<Chip>& chips, Scenario& scenario) {
  const std::string place = point.origin(point.has("skew") ? "skew" : "matrix");
  if (point.has("skew") && point.has("matrix"))
    throw InputError("{} and {} are both given; keep one", place, point.origin("matrix"));
  if (scenario.collective != Collective::all_to_all)
    throw InputError("{}: needs --collective all-to-all, not {}", place, name_of(scenario.collective));
  if (point.has("skew") && point.number("skew") == 0) return nullptr;
  if (const std::uint64_t pairs = std::uint64_t{grouping.ranks} * grouping.size; pairs > limits::uneven_pairs) {
    throw InputError("{}: {} pairs of ranks are past the limit of {}; use a smaller --group-size", place,
                     format_count(pairs), format_count(limits::uneven_pairs));
  }
  PairSizes pieces{.ranks = grouping.size, .bytes_per_weight = scenario.size.real()};
  if (const auto* matrix = point.contents<Matrix>("matrix")) {
    if (matrix->ranks != grouping.size) {
      throw InputError("{}: {} is {} x {}, but a group has {} ranks; set --ranks or --group-size to {}", place,
                       matrix->name, matrix->ranks, matrix->ranks, grouping.size, matrix->ranks);
    }
    pieces.weights = {std::any_cast<std::shared_ptr<const Matrix>>(point.find("matrix")->contents), &matrix->weights};
    const double mean_row = std::accumulate(matrix->weights.begin(), matrix->weights.end(), 0.0) / matrix->ranks;
    const bool scaled = point.find("size") != nullptr;
    pieces.bytes_per_weight = scaled ? scenario.size.real() / mean_row : 1;
    if (!scaled) scenario.size = {static_cast<std::uint64_t>(std::ceil(mean_row))};
  } else {
    pieces.weights = std::make_shared<const std::vector<double>>(zipf_shares(grouping.size, point.number("skew")));
  }
  pieces.places.resize(chips.empty() ? grouping.ranks : std::ranges::max(chips) + 1);
  for (std::uint32_t rank = 0; rank < grouping.ranks; ++rank)
    pieces.places[chips.empty() ? rank : chips[rank]] = grouping.position_of(rank);
  return std::make_shared<const PairSizes>(std::move(pieces));
}

/// What every kind of scenario has.
Scenario read_manner(const Point& point, const std::vector<Chip>& chips, std::uint32_t ranks) {
  Scenario scenario{.packets = point.text("engine") == "packet",
                    .may_fold = !point.flag("no_fold"),
                    .seed = point.count("seed"),
                    .max_events = point.count("max_events")};
  for (const std::string& text : point.list("faults")) {
    if (!text.starts_with("rank:")) continue;
    const Fault fault = parse_fault(text);
    if (fault.rank >= ranks)
      throw InputError("{} {}: there is no rank {}; the last is {}", point.origin("faults"), text, fault.rank,
                       ranks - 1);
    Time& late = scenario.late[chips.empty() ? fault.rank : chips[fault.rank]];
    late = std::max(late, fault.time);
  }
  return scenario;
}

/// With rank r on `chips[r]`, or on chip r if that is empty. Its candidates may be none.
Scenario draft_collective(Scenario scenario, const Point& point, const LibraryParameters& library,
                          const Blueprint& blueprint, const std::vector<Chip>& chips) {
  scenario.collective =
      static_cast<Collective>(require_name(point.text("collective"), collective_names(), "collective"));
  scenario.size = point.bytes("size");
  const Grouping grouping =
      read_grouping(point, chips.empty() ? blueprint.chips : static_cast<std::uint32_t>(chips.size()));
  const auto groups_of = [&](std::uint32_t domain_chips) {
    constexpr std::uint32_t most_apart = 1024;
    Groups groups(blueprint, grouping.placed(chips, domain_chips));
    if (!point.list("faults").empty() && grouping.count() <= most_apart) groups.set_apart();
    return std::make_shared<const Groups>(std::move(groups));
  };
  scenario.groups = groups_of(blueprint.domain_chips);
  scenario.groups_in_rank_order = chips.empty() ? scenario.groups : groups_of(1);
  if (is_uneven(point)) scenario.pieces = read_pieces(point, grouping, chips, scenario);

  const std::string_view wanted = point.text("algorithm");
  const std::string_view protocol = point.text("protocol");
  for (const Algorithm* algorithm : usable_in(scenario, library)) {
    if (is_uneven(point) && algorithm->name != "direct") continue;
    if (algorithm->name != wanted && (wanted != "auto" || !(is_uneven(point) || is_offered(*algorithm, library))))
      continue;
    for (const ProtocolId id : protocols_for(*algorithm, library, *scenario.groups, scenario.size)) {
      if (protocol == "auto" || (id && protocol_kinds.at(*id).name == protocol)) {
        scenario.candidates.push_back({algorithm, id});
      }
    }
  }
  return scenario;
}

[[noreturn]] void refuse_protocol(const Point& point, const System& system, const Scenario& scenario,
                                  const Algorithm& algorithm) {
  std::vector<std::string> names;
  for (const ProtocolId id : protocols_for(algorithm, system.library, *scenario.groups, scenario.size)) {
    if (id) names.emplace_back(protocol_kinds.at(*id).name);
  }
  names.emplace_back("auto");
  throw InputError("{}: {} cannot use '{}' for this {} of {}; choose {}", point.origin("protocol"), system.name,
                   point.text("protocol"), name_of(scenario.collective), format_bytes(scenario.size),
                   list_choices(names));
}

[[noreturn]] void refuse(const Point& point, const System& system, const Scenario& scenario) {
  if (scenario.replay) throw InputError("{}", scenario.replay->unmet_wish);
  const std::string_view wanted = point.text("algorithm");
  if (is_uneven(point) && wanted != "direct" && wanted != "auto") {
    throw InputError("{}: only 'direct' runs an uneven all-to-all, not '{}'", point.origin("algorithm"), wanted);
  }
  std::vector<std::string> names;
  for (const Algorithm* algorithm : usable_in(scenario, system.library)) {
    if (algorithm->name == wanted || (wanted == "auto" && is_offered(*algorithm, system.library))) {
      refuse_protocol(point, system, scenario, *algorithm);
    }
    names.emplace_back(algorithm->name);
  }
  if (wanted == "auto") {
    throw InputError("{}: none of these can run {} here; add {}", point.origin("library.algorithms"),
                     name_of(scenario.collective), list_choices(names));
  }
  std::string reason = fmt::format("it is not an algorithm for {}", name_of(scenario.collective));
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == wanted && algorithm.collective == scenario.collective) {
      reason = why_unsupported(algorithm, scenario.groups_for(algorithm, system.library));
    }
  }
  names.emplace_back("auto");
  throw InputError("{}: cannot run '{}' on {} with {} ranks: {}; choose {}", point.origin("algorithm"), wanted,
                   system.name, scenario.grouping().ranks, reason, list_choices(names));
}

Scenario read_traffic(Scenario scenario, const Point& point, const std::vector<Chip>& chips, std::uint32_t ranks) {
  for (const char* key :
       {"collective", "size", "algorithm", "protocol", "group_size", "group_stride", "skew", "matrix", "job"}) {
    if (point.find(key) != nullptr)
      throw InputError("{}: a traffic table already says what is sent; leave this out", point.origin(key));
  }
  const Traffic& traffic = *point.contents<Traffic>("traffic");
  Program program;
  program.stages.reserve(traffic.transfers.size());
  for (const Transfer& transfer : traffic.transfers) {
    if (const std::uint32_t rank = std::max(transfer.from, transfer.to); rank >= ranks) {
      throw InputError("{}:{}: rank {} is out of range; {} ranks are numbered from 0 to {}", traffic.name,
                       transfer.line, rank, ranks, ranks - 1);
    }
    const auto chip_of = [&](std::uint32_t rank) { return chips.empty() ? rank : chips[rank]; };
    program.add(transfer_stage(chip_of(transfer.from), chip_of(transfer.to), transfer.size));
    program.stages.back().wait = transfer.start;
    scenario.size.count += transfer.size.count;
  }
  program.late = scenario.late;
  scenario.given = std::make_shared<const Program>(std::move(program));
  return scenario;
}

Scenario read_step(Scenario scenario, const Point& point, const std::vector<Chip>& chips, std::uint32_t ranks) {
  Training training = read_training(point, ranks);
  training.chips = chips;
  scenario.training = std::make_shared<const Training>(std::move(training));
  return scenario;
}

Job draft_job(const Scenario& manner, const Point& point, const JobRanks& ranks, const System& system,
              const Blueprint& blueprint, const std::vector<Chip>& chips) {
  constexpr std::uint64_t most_repeats = 10'000;
  if (ranks.last() >= blueprint.chips) {
    throw InputError("{}: the job needs ranks up to {}, but the fabric's last is {}", ranks.entry->origin, ranks.last(),
                     blueprint.chips - 1);
  }
  if (point.count("repeats") > most_repeats)
    throw InputError("{}: is past a job's limit of {}", point.origin("repeats"), format_count(most_repeats));
  Job job{std::string(point.text("name")), {}, point.time("start"), point.small_count("repeats")};
  for (std::uint32_t rank = ranks.first; rank <= ranks.last(); rank += ranks.stride)
    job.chips.push_back(chips.empty() ? rank : chips[rank]);
  job.scenario = draft_collective(manner, point, system.library, blueprint, job.chips);
  return job;
}

/// Calls `lacking(point, scenario)` for each collective that has no candidate.
template <typename Lacking>
Scenario draft_scenario(const Point& point, const System& system, const Blueprint& blueprint, const Lacking& lacking) {
  const std::vector<Chip> chips = read_placement(point, blueprint.chips);
  const Scenario manner = read_manner(point, chips, blueprint.chips);
  refuse_foreign_keys(point);
  if (point.has("comm_size") && point.contents<chakra::Trace>("traffic") == nullptr)
    throw InputError("{}: is only for a Chakra trace; leave it out", point.origin("comm_size"));
  if (is_replay(point) && !point.has("model")) {
    Scenario scenario = read_replay(manner, point, system.library, blueprint, chips);
    if (!scenario.replay->unmet_wish.empty()) lacking(point, scenario);
    return scenario;
  }
  if (point.has("model")) return read_step(manner, point, chips, blueprint.chips);
  if (point.has("traffic")) return read_traffic(manner, point, chips, blueprint.chips);
  if (!point.has("job")) {
    Scenario scenario = draft_collective(manner, point, system.library, blueprint, chips);
    if (scenario.candidates.empty()) lacking(point, scenario);
    return scenario;
  }
  Scenario scenario = manner;
  for (const JobRanks& ranks : ranks_of_jobs(point)) {
    const Point own = point.with(ranks.entry->settings);
    const Job& job = scenario.jobs.emplace_back(draft_job(manner, own, ranks, system, blueprint, chips));
    if (job.scenario.candidates.empty()) lacking(own, job.scenario);
  }
  return scenario;
}

}  // namespace

Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint) {
  return draft_scenario(point, system, blueprint,
                        [&](const Point& own, const Scenario& draft) { refuse(own, system, draft); });
}

Scenario offered_collective(Collective collective, Bytes size, const std::vector<Chip>& chips, std::uint32_t group_size,
                            const LibraryParameters& library, const Blueprint& blueprint, const Settings& wishes) {
  const Settings settings{{"collective", {{std::string(name_of(collective))}}},
                          {"size", {{std::to_string(size.count)}}},
                          {"group_size", {{std::to_string(group_size)}}}};
  return draft_collective({}, Point(settings).with(wishes), library, blueprint, chips);
}

bool can_run(const Point& point, const System& system, const Blueprint& blueprint) {
  bool can = true;
  draft_scenario(point, system, blueprint, [&](const Point&, const Scenario&) { can = false; });
  return can;
}

}  // namespace podsim
