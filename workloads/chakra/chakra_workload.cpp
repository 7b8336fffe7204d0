// The workload of `podsim replay` with a Chakra trace.
#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "workloads/chakra/chakra_trace.h"
#include "workloads/chakra/overlap.h"
#include "workloads/chakra/trace_inventory.h"
#include "workloads/chakra/trace_run.h"
#include "workloads/overrides.h"
#include "workloads/placement.h"
#include "workloads/replay.h"
#include "workloads/workload_kind.h"

namespace podsim {
namespace chakra {
namespace {

// clang-format off
constexpr std::array trace_keys{
    Key{.name = "comm_size", .type = ValueType::choice, .arity = Arity::single, .choices = "input whole both",
        .value_name = "NAME", .help = "Whether a trace's sizes count a rank's input (default), its whole buffer, or both input and output"},
};
// clang-format on

struct TraceFiles : SettingContents {
  explicit TraceFiles(const ChakraFiles& files) : trace(read_chakra_trace(files)) {}

  std::string identity() const override {
    return with_checksum(fmt::format("a trace of {} nodes", trace.nodes.size()), trace.checksum);
  }

  Trace trace;
};

/// The result lives as long as the point's settings.
const Trace& trace_in(const Point& point) { return point.contents<TraceFiles>("traffic")->trace; }

/// Accepts the path of `traffic` if it leads to a trace's files.
void read_trace_files(InputFiles& files) {
  InputFile* file = files.unread("traffic");
  if (file == nullptr || !file->path()) return;
  if (const auto found = find_chakra_files(*file->path()))
    file->accept(std::make_shared<const TraceFiles>(*found), std::filesystem::absolute(found->by_rank.front()));
}

/// Reads the chip's rates, if a node has no recorded duration.
void read_roofline(const Point& point, PlacedTrace& placed) {
  const Trace& trace = placed.trace;
  const auto node = std::ranges::find_if(trace.nodes, &TraceNode::needs_roofline);
  if (node == trace.nodes.end()) return;
  for (const char* key : {"chip.tflops", "chip.memory_bandwidth"}) {
    if (point.has(key)) continue;
    throw InputError("{}: {} has no duration, and {} has no {} to derive one from; give --set {}=VALUE", trace.name,
                     trace.describe(static_cast<NodeIndex>(node - trace.nodes.begin())), point.text("name"), key, key);
  }
  placed.peak_flops = point.number("chip.tflops") * 1e12 * point.number("chip.matmul_efficiency");
  placed.memory_bandwidth = point.bandwidth("chip.memory_bandwidth");
}

/// Throws an InputError if a group does not fit the ranks, or if an override can run none of the collectives.
void check_collectives(const Point& point, const PlacedTrace& placed) {
  UnusedOverrides unused(placed.overrides);
  std::set<CollectiveSignature> signatures;
  std::set<std::uint32_t> groups;
  for (const CollectiveInstance& instance : placed.trace.collectives) {
    if (groups.insert(instance.group).second) placed.chips_of(instance.group);
    if (unused.any() && signatures.emplace(instance).second)
      unused.note(placed.call_of(CollectiveSignature(instance)), placed.parameters);
  }
  if (!placed.trace.collectives.empty()) unused.refuse_any(point, "any of the trace's collectives");
}

std::vector<Field> overlap_fields(const Overlap& overlap) {
  return {{"compute_s", overlap.compute_s, "s"},
          {"host_s", overlap.host_s, "s"},
          {"exposed_s", overlap.exposed_s, "s"},
          {"hidden_s", overlap.hidden_s, "s"}};
}

class TraceWorkload : public Workload {
 public:
  TraceWorkload(const Point& point, RunSettings run, const System& system, const Blueprint& blueprint)
      : Workload(std::move(run)), placed_{trace_in(point), system.library, blueprint} {
    const Trace& trace = placed_.trace;
    const std::uint32_t ranks = trace.is_repeated() ? ranks_of(point, blueprint) : trace.ranks;
    require_ranks(point, trace.name, ranks, ranks_of(point, blueprint));
    placed_.chips = settings().chips_of_first(ranks);
    placed_.overrides = read_overrides(point);
    if (point.has("comm_size")) placed_.comm_size = point.choice<CommSize>("comm_size");
    read_roofline(point, placed_);
    check_collectives(point, placed_);
  }

  std::string title() const override { return "the traffic"; }

  Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const override {
    return forecast_trace(fabric, library, placed_, settings(), context).simulation;
  }

  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override {
    TraceForecast flow = forecast_trace(fabric, library, placed_, settings(), forecast_context(settings(), context));
    RowResult result{.simulation = run_chosen_engine(fabric, std::move(flow.simulation), settings(), context),
                     .title = "traffic",
                     .computes_first = true};
    result.fields = overlap_fields(
        overlap_of(placed_.trace, *result.simulation.program, flow.event_stages, result.simulation.outcome));
    result.fields.push_back({"algorithm", flow.algorithms});
    result.fields.push_back({"protocol", flow.protocols});
    return one_row(std::move(result));
  }

  double bound_s(const LowerBound& bound, std::size_t /*index*/) const override {
    return trace_bound_s(placed_, bound);
  }

  void describe(const Point& /*point*/, std::size_t /*index*/, Row& row) const override {
    std::uint64_t bytes = 0;
    for (const CollectiveInstance& instance : placed_.trace.collectives) bytes += instance.bytes.count;
    for (const TraceNode& node : placed_.trace.nodes) bytes += node.kind == NodeKind::send ? node.bytes.count : 0;
    row.set("traffic", placed_.trace.name);
    row.set("size_bytes", count_cell(bytes));
    row.erase({"compute_s"});
    row.insert_before("time_p99_s", overlap_fields({}));
  }

 private:
  PlacedTrace placed_;
};

std::vector<std::string> trace_warnings(const Point& point, const Blueprint& blueprint) {
  const Trace& trace = trace_in(point);
  std::vector<std::string> warnings = trace.warnings;
  if (!trace.is_repeated()) {
    warn_of_idle_chips(trace.ranks, ranks_of(point, blueprint), warnings);
  } else if (!point.has("ranks") && !point.has("shape") && !point.has("nodes")) {
    warnings.push_back(fmt::format("it is repeated on {} of {}; choose how many with --ranks",
                                   counted(ranks_of(point, blueprint), "rank"), point.text("name")));
  }
  return about_file(trace.name, std::move(warnings));
}

std::optional<TableView> trace_view(const Table& results) {
  if (results.find("hidden_s") == nullptr) return std::nullopt;
  TableView view = common_view();
  erase_column(view.inputs, "compute_s");
  erase_column(view.measures, "size_bytes");  // the inventory has the sizes
  for (const Field& field : overlap_fields({}))
    insert_before(view.measures, "bound_s", {{.name = field.name, .always = true}});
  return view;
}

}  // namespace
}  // namespace chakra

WorkloadKind chakra_kind() {
  using namespace chakra;
  return {.selects = [](const Point& point) { return point.contents<TraceFiles>("traffic") != nullptr; },
          .read = make_workload<TraceWorkload>,
          .own_keys = trace_keys,
          .command = "replay",
          .shared_keys = {"traffic", "algorithm", "protocol", "compute"},
          .refusal = "the trace already says this; leave it out",
          .misplaced = "is only for a Chakra trace; leave it out",
          .read_files = read_trace_files,
          .ranks_needed = [](const Point& point) { return ranks_needed(trace_in(point)); },
          .warnings = trace_warnings,
          .inventory = [](const Point& point) { return inventory_of(trace_in(point)); },
          .view = trace_view};
}

}  // namespace podsim
