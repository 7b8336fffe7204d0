// The workload of `podsim replay` with an MSCCL algorithm, which is timed beside the library's own collective.
#include <algorithm>
#include <utility>

#include "core/quantity.h"
#include "topology/cut_off.h"
#include "topology/unrouted_pair.h"
#include "workloads/collective/call_run.h"
#include "workloads/msccl/chunk_program.h"
#include "workloads/msccl/msccl_file.h"
#include "workloads/overrides.h"
#include "workloads/placement.h"
#include "workloads/replay.h"
#include "workloads/workload_kind.h"

namespace podsim {
namespace msccl {
namespace {

struct AlgorithmFile : SettingContents {
  explicit AlgorithmFile(InputFile& file) : algorithm(parse_msccl(file.text(), file.name())) {}

  std::string identity() const override {
    return with_checksum(fmt::format("an algorithm of {} steps", algorithm.steps.size()), algorithm.checksum);
  }

  ChunkAlgorithm algorithm;
};

/// The result lives as long as the point's settings.
const ChunkAlgorithm& algorithm_in(const Point& point) { return point.contents<AlgorithmFile>("traffic")->algorithm; }

/// Accepts the file of `traffic` if it is XML.
void read_algorithm_file(InputFiles& files) {
  InputFile* file = files.unread("traffic");
  if (file == nullptr) return;
  const std::string& text = file->text();
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos && lower_case(file->name()).ends_with(".xml"))
    throw InputError("{}: the file is empty", file->name());
  if (first == std::string::npos || text[first] != '<') return;
  const bool is_ascii = std::ranges::all_of(text, [](char letter) {
    return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\r' || letter == '\t';
  });
  file->accept(std::make_shared<const AlgorithmFile>(*file), file->is_worth_inlining() && is_ascii ? text + "\n" : "");
}

std::string_view goal_of(const ChunkAlgorithm& algorithm) {
  return goal_names()[static_cast<std::size_t>(algorithm.goal)];
}

class MscclWorkload : public Workload {
 public:
  MscclWorkload(const Point& point, RunSettings run, const System& system, const Blueprint& blueprint)
      : Workload(std::move(run)),
        algorithm_(algorithm_in(point)),
        size_(point.bytes("size")),
        protocol_(protocol_for(algorithm_, system.library)) {
    require_ranks(point, algorithm_.file, algorithm_.ranks(), ranks_of(point, blueprint));
    chips_ = settings().chips_of_first(algorithm_.ranks());

    const Overrides wanted = read_overrides(point);
    UnusedOverrides unused(wanted);
    if (const auto collective = collective_of(algorithm_.goal)) {
      builtin_ = with_possible_overrides(call_on(blueprint, *collective, size_, chips_, algorithm_.ranks()), wanted,
                                         system.library);
      builtin_->may_fold = settings().may_fold;
      unused.note(*builtin_, system.library);
    }
    unused.refuse_any(point, "the file's collective");
  }

  std::string title() const override { return builtin_ ? title_of(*builtin_) : "the traffic"; }

  Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const override {
    Program program = replay_program(algorithm_, size_, chips_, fabric, library.parameters());
    return forecast_program(fabric, std::move(program), settings(), context);
  }

  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override {
    RowResult result{.simulation = run_engine(fabric, library, context),
                     .fields = {{"protocol", text_cell(protocol_ ? protocol_kinds.at(*protocol_).name : "")}},
                     .title = "traffic",
                     .computes_first = true};
    if (builtin_) {
      add_rival(fabric, library, context, result);
      add_bandwidths(*builtin_, 1, result);
    } else {
      result.fields.push_back({"algbw_GBps", algbw_of(size_.real(), result.simulation.outcome.time_s)});
    }
    return one_row(std::move(result));
  }

  double bound_s(const LowerBound& bound, std::size_t /*index*/) const override {
    if (builtin_) return bound.seconds(builtin_->collective, builtin_->groups.grouping(), size_);
    return bound.seconds(unsliced_program(algorithm_, size_, chips_));
  }

  void describe(const Point& /*point*/, std::size_t /*index*/, Row& row) const override {
    row.set("traffic", algorithm_.file);
    row.set("collective", text_cell(goal_of(algorithm_)));
    row.set("algorithm", algorithm_.name);
    row.set("size_bytes", count_cell(size_.count));
    if (builtin_) row.set("group_size", count_cell(algorithm_.ranks()));
    row.insert_before("bound_s", {{"builtin_algorithm", text_cell("")}, {"builtin_s", undefined, "s"}});
  }

 private:
  /// The file may relay round dead links that leave the library's own algorithm no route. Its columns then stay empty.
  void add_rival(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context, RowResult& result) const {
    try {
      const ChosenRun rival =
          simulate_call(fabric, library, *builtin_, settings(), {context.threads, false, context.progress});
      result.fields.push_back({"builtin_algorithm", text_cell(rival.choice.algorithm->name)});
      result.fields.push_back({"builtin_s", rival.simulation.outcome.time_s});
    } catch (const CutOff&) {
      return;
    } catch (const UnroutedPair&) {
      return;
    }
  }

  const ChunkAlgorithm& algorithm_;
  Bytes size_;
  ProtocolId protocol_;
  std::vector<Chip> chips_;                // by rank of the algorithm
  std::optional<CollectiveCall> builtin_;  // the same collective for the library, if podsim has it
};

/// Returns a warning if one of the point's sizes is outside the range that the file declares.
std::optional<std::string> unintended_size(const Point& point, const ChunkAlgorithm& algorithm) {
  std::vector<std::string> sizes(point.list("size").begin(), point.list("size").end());
  if (sizes.empty()) sizes.emplace_back(point.text("size"));
  for (const std::string& text : sizes) {
    const Bytes size = parse_bytes(text);
    if (size >= algorithm.least && size <= algorithm.most.value_or(size)) continue;
    return fmt::format("it is meant for sizes from {}{}, so MSCCL would not use it for {}",
                       format_bytes(algorithm.least), algorithm.most ? " to " + format_bytes(*algorithm.most) : "",
                       format_bytes(size));
  }
  return std::nullopt;
}

std::vector<std::string> algorithm_warnings(const Point& point, const Blueprint& blueprint) {
  const ChunkAlgorithm& algorithm = algorithm_in(point);
  std::vector<std::string> warnings = algorithm.warnings;
  if (const auto warning = unintended_size(point, algorithm)) warnings.push_back(*warning);
  warn_of_idle_chips(algorithm.ranks(), ranks_of(point, blueprint), warnings);
  return about_file(algorithm.file, std::move(warnings));
}

Inventory algorithm_inventory(const Point& point) {
  const ChunkAlgorithm& algorithm = algorithm_in(point);
  const std::string what =
      algorithm.goal == Goal::custom ? "a custom collective" : fmt::format("a verified {}", goal_of(algorithm));
  return {fmt::format("{}: {} on {}, with {}, {} and {}", algorithm.file, what, counted(algorithm.ranks(), "rank"),
                      counted(algorithm.chunks, "chunk"), counted(algorithm.blocks.size(), "thread block"),
                      counted(algorithm.steps.size(), "step"))};
}

std::optional<TableView> algorithm_view(const Table& results) {
  if (results.find("builtin_s") == nullptr) return std::nullopt;
  TableView view = common_view();
  insert_before(view.measures, "bound_s",
                {{.name = "builtin_algorithm", .title = "built-in"}, {.name = "builtin_s", .title = "its time"}});
  return view;
}

}  // namespace
}  // namespace msccl

WorkloadKind msccl_kind() {
  using namespace msccl;
  return {.selects = [](const Point& point) { return point.contents<AlgorithmFile>("traffic") != nullptr; },
          .read = make_workload<MscclWorkload>,
          .shared_keys = {"traffic", "size", "algorithm", "compute"},
          .refusal = "the algorithm's file already says this; leave it out",
          .read_files = read_algorithm_file,
          .ranks_needed = [](const Point& point) { return algorithm_in(point).ranks(); },
          .warnings = algorithm_warnings,
          .inventory = algorithm_inventory,
          .view = algorithm_view};
}

}  // namespace podsim
