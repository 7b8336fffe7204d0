// The workload of `podsim run --collective dispatch` or `combine`: a collective that is described by tokens and
// experts, rather than by a size.
#include <algorithm>
#include <utility>

#include "workloads/collective/collective_workload.h"
#include "workloads/experts/expert_keys.h"
#include "workloads/training/model_file.h"

namespace podsim {
namespace {

class ExpertWorkload : public CollectiveWorkload {
 public:
  ExpertWorkload(const Point& point, RunSettings run, const System& system, const Blueprint& blueprint)
      : CollectiveWorkload(point, std::move(run), system, blueprint, read_expert_call) {}

  void describe(const Point& point, std::size_t index, Row& row) const override {
    CollectiveWorkload::describe(point, index, row);
    const ExpertRouting& routing = call().routing;
    const std::vector<Field> fields{{"model", text_cell(point.has("model") ? training::model_in(point).name : "")},
                                    {"experts", count_cell(routing.experts), "1"},
                                    {"top_k", count_cell(routing.top_k), "1"},
                                    {"top_domains", count_cell(routing.top_domains), "1"},
                                    {"hidden", count_cell(read_hidden(point)), "1"},
                                    {"precision", text_cell(point.text("precision"))},
                                    {"rank_tokens", count_cell(point.count("rank_tokens")), "1"}};
    for (const Field& field : fields) row.erase({field.name});  // a swept key has a column already
    row.insert_before("size_bytes", fields);
  }
};

bool selects_experts(const Point& point) {
  const std::string_view name = point.text("collective");
  return (name == name_of(Collective::dispatch) || name == name_of(Collective::combine)) &&
         point.find("job") == nullptr && point.find("traffic") == nullptr;
}

bool is_limit_idle(const Point& point, const Blueprint& blueprint) {
  const bool is_swept = std::ranges::any_of(Names{"top_domains", "ranks", "ranks_per_domain", "shape"},
                                            [&](std::string_view key) { return point.list(key).size() > 1; });
  return !is_swept && point.count("top_domains") >= blueprint.domains();
}

/// Whether --set gives a cost of the library's other collectives, on a system whose kernels borrow none of those.
bool is_cost_idle(const Point& point, std::string_view key) {
  const Setting* setting = point.find(key);
  if (setting == nullptr || setting->source != Source::flag || !key.starts_with("library.")) return false;
  return !key.starts_with("library.experts.") && key != "library.algorithms" &&
         std::ranges::all_of(Names{"library.experts.launch_latency", "library.experts.network_latency",
                                   "library.experts.peer_latency", "library.experts.rate"},
                             [&](std::string_view own) { return point.has(own); });
}

std::vector<std::string> expert_warnings(const Point& point, const Blueprint& blueprint) {
  std::vector<std::string> warnings;
  if (is_limit_idle(point, blueprint)) {
    warnings.push_back(fmt::format("{} has no effect on {}, since the ranks span no more than {} of its domains",
                                   point.origin("top_domains"), point.text("name"), point.count("top_domains")));
  }
  for (const Key& key : core_keys()) {
    if (!is_cost_idle(point, key.name)) continue;
    warnings.push_back(fmt::format("{} has no effect on dispatch or combine, whose costs are in library.experts",
                                   point.origin(key.name)));
  }
  return warnings;
}

void complete_expert_scenario(const StoredRow& stored) {
  complete_collective_scenario(stored);
  stored.add_chosen({"rank_tokens"});
}

std::optional<TableView> expert_view(const Table& results) {
  const Column* limits = results.find("top_domains");
  if (limits == nullptr || results.find("rank_tokens") == nullptr || results.find("time_s") == nullptr)
    return std::nullopt;
  TableView view = common_view();
  insert_before(view.inputs, "skew",
                {{"model", "{}"},
                 {"experts", "{} experts"},
                 {"top_k", "top {}"},
                 {"top_domains", "at most {} domains"},
                 {"hidden", "hidden {}"},
                 {"precision", "{}"}});
  if (std::ranges::count(limits->cells, count_cell(0)) == std::ssize(limits->cells))
    erase_column(view.inputs, "top_domains");
  insert_before(view.measures, "size_bytes", {{.name = "rank_tokens", .always = true, .title = "tokens"}});
  return view;
}

}  // namespace

WorkloadKind expert_kind() {
  return {
      .selects = selects_experts,
      .read = make_workload<ExpertWorkload>,
      .own_keys = expert_keys(),
      .shared_keys = {"collective", "algorithm", "group_size", "group_stride", "skew", "compute", "precision", "model"},
      .refusal =
          "does not apply to dispatch or combine, which have one protocol and take their bytes from "
          "--rank-tokens, --hidden and --top-k; leave it out",
      .misplaced = "is only for --collective dispatch or combine, outside any job; leave it out",
      .warnings = expert_warnings,
      .complete_scenario = complete_expert_scenario,
      .view = expert_view};
}

}  // namespace podsim
