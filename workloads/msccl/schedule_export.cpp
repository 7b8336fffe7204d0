#include "workloads/msccl/schedule_export.h"

#include <utility>

#include "core/files/output_file.h"
#include "library/optimal.h"
#include "workloads/collective/collective_workload.h"
#include "workloads/msccl/chunk_verifier.h"
#include "workloads/msccl/msccl_writer.h"
#include "workloads/msccl/schedule_fit.h"
#include "workloads/msccl/thread_blocks.h"
#include "workloads/replay.h"

namespace podsim::msccl {
namespace {

constexpr double slower_worth_warning = 1.05;

/// Returns the row's protocol if MSCCL has it, and otherwise Simple.
std::size_t exported_protocol(const Choice& choice) {
  if (choice.protocol && protocol_kinds.at(*choice.protocol).family == ProtocolFamily::chained) return *choice.protocol;
  return find_name("simple", names_of(protocol_kinds)).value();
}

/// Returns, by position of the schedule, the member's rank within the first group.
std::vector<std::uint32_t> ranks_in_file(const CallGroups& groups) {
  const Grouping& by_domain = groups.by_domain().grouping;
  std::vector<std::uint32_t> ranks(by_domain.size);
  for (std::uint32_t position = 0; position < ranks.size(); ++position)
    ranks[position] = groups.grouping().position_of(by_domain.member(0, position));
  return ranks;
}

std::vector<std::string> export_warnings(const CollectiveCall& call, const RowResult& row, const FittedAlgorithm& fit) {
  std::vector<std::string> warnings;
  if (const auto limit = runtime_limit_passed(fit.algorithm))
    warnings.push_back(fmt::format("the file has {}; podsim replays it, but MSCCL will not load it", *limit));
  if (const std::uint32_t groups = call.groups.grouping().count(); groups > 1) {
    warnings.push_back(
        fmt::format("the file holds the first of the {} groups, with its ranks numbered from 0", format_count(groups)));
  }
  const double row_s = row.simulation.outcome.time_s;
  if (row.choice.stand_in != nullptr) {
    warnings.push_back(
        fmt::format("the row's time is that of '{}', which optimal runs here; the file holds the synthesised schedule",
                    row.choice.stand_in->name));
  } else if (fit.replay_s > slower_worth_warning * row_s) {
    warnings.push_back(fmt::format(
        "the file takes {:.0f}% longer than the row, since MSCCL's steps cannot pipeline and share links as finely",
        100 * (fit.replay_s / row_s - 1)));
  }
  return warnings;
}

}  // namespace

void check_export(const Workload& workload, const std::filesystem::path& path, bool replace) {
  const auto* collective = dynamic_cast<const CollectiveWorkload*>(&workload);
  if (collective == nullptr)
    throw InputError("only a single collective has a schedule to write, not {}", workload.title());
  const CollectiveCall& call = collective->call();
  if (!is_optimal(call)) throw InputError("only a synthesised schedule can be written; add --algorithm optimal");
  const std::uint64_t ranks = call.groups.grouping().size;
  if (ranks < 2 || call.size.count == 0)
    throw InputError("{} on {} sends nothing, so it has no schedule", workload.title(), counted(ranks, "rank"));
  const std::uint64_t shares = call.collective == Collective::broadcast ? 1 : ranks;
  const std::uint64_t hops = shares * (ranks - 1) * (call.collective == Collective::all_reduce ? 2 : 1);
  if (hops > most_exported_hops) {
    throw InputError("{} on {} ranks takes at least {} sends, past the limit of {}; use fewer ranks",
                     name_of(call.collective), format_count(ranks), format_count(hops),
                     format_count(most_exported_hops));
  }
  // Another name is a slip, and may be that of an input or of the results.
  if (lower_case(path.extension().string()) != ".xml")
    throw InputError("cannot write {}: an MSCCL algorithm is XML, so name it FILE.xml", quote(path.string()));
  const OutputFile trial(path, replace);
}

ScheduleExport prepare_export(const Workload& workload, const RowResult& row, const Fabric& fabric,
                              std::shared_ptr<ScheduleStore> schedules, const RunContext& context) {
  const auto& collective = dynamic_cast<const CollectiveWorkload&>(workload);
  const CollectiveCall& call = collective.call();
  FitRequest request{.fabric = fabric,
                     .library = collective.parameters(),
                     .settings = workload.settings(),
                     .size = call.size,
                     .protocol = exported_protocol(row.choice),
                     .wanted_s = row.simulation.outcome.time_s,
                     .context = context};
  const Grouping& grouping = call.groups.grouping();
  for (std::uint32_t rank = 0; rank < grouping.size; ++rank) request.chips.push_back(grouping.member(0, rank));
  try {
    CollectiveLibrary library(fabric, request.library, request.settings.seed, context, std::move(schedules));
    const MergedSchedule merged(*library.synthesized(call), ranks_in_file(call.groups));
    FittedAlgorithm fit = fit_schedule(merged, request);
    verify(fit.algorithm);
    ScheduleExport prepared{.warnings = export_warnings(call, row, fit)};
    prepared.summary =
        fmt::format("{}, {} and {}, which replay in {} on the flow engine", counted(fit.algorithm.chunks, "chunk"),
                    counted(fit.algorithm.blocks.size(), "thread block"), counted(fit.algorithm.steps.size(), "step"),
                    format_seconds(fit.replay_s));
    std::ranges::copy(fit.algorithm.warnings, std::back_inserter(prepared.warnings));
    prepared.algorithm = std::move(fit.algorithm);
    return prepared;
  } catch (const InputError& error) {
    return {.summary = error.what()};
  } catch (const RunError& error) {
    return {.summary = error.what()};
  }
}

void write_export(const ScheduleExport& prepared, const std::filesystem::path& path, bool replace) {
  if (!prepared.algorithm) throw RunError("--export wrote nothing: {}", prepared.summary);
  try {
    OutputFile(path, replace).write([&](std::ostream& out) { write_msccl(*prepared.algorithm, out); });
  } catch (const InputError& error) {
    throw RunError("{}", error.what());  // the path was good at the start
  }
}

}  // namespace podsim::msccl
