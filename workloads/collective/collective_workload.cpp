#include "workloads/collective/collective_workload.h"

#include <algorithm>
#include <utility>

#include "library/shortlist.h"
#include "workloads/collective/call_run.h"
#include "workloads/collective/uneven_keys.h"

namespace podsim {
namespace {

std::uint32_t ranks_of_matrix(const Point& point) {
  const auto matrix = matrix_in(point);
  return matrix ? matrix->ranks : 0;
}

}  // namespace

CollectiveWorkload::CollectiveWorkload(const Point& point, RunSettings run, const System& system,
                                       const Blueprint& blueprint, CallReader read)
    : Workload(std::move(run)),
      parameters_(system.library),
      call_(read(point, settings().placement, system, blueprint)) {}

std::string CollectiveWorkload::title() const { return title_of(call_); }

Simulation CollectiveWorkload::forecast(const Fabric& fabric, CollectiveLibrary& library,
                                        const RunContext& context) const {
  return forecast_call(fabric, library, call_, settings(), context).simulation;
}

std::vector<RowResult> CollectiveWorkload::simulate(const Fabric& fabric, CollectiveLibrary& library,
                                                    const RunContext& context) const {
  ChosenRun run = simulate_call(fabric, library, call_, settings(), context);
  RowResult result{
      .simulation = std::move(run.simulation),
      .fields = choice_fields(run.choice),
      .choice = run.choice,
      .title = fmt::format("{}, {}", title(),
                           (run.choice.stand_in != nullptr ? run.choice.stand_in : run.choice.algorithm)->name)};
  if (run.choice.stand_in != nullptr) result.fields.push_back({"stand_in", text_cell(run.choice.stand_in->name)});
  add_bandwidths(call_, 1, result);
  return one_row(std::move(result));
}

double CollectiveWorkload::bound_s(const LowerBound& bound, std::size_t /*index*/) const {
  return bound_of_call(call_, parameters_, bound);
}

void CollectiveWorkload::describe(const Point& point, std::size_t /*index*/, Row& row) const {
  describe_call(call_, point, row);
  if (std::ranges::count(point.list("algorithm"), optimal_name) > 0)
    row.insert_before("protocol", {{"stand_in", text_cell("")}});
}

std::vector<Choice> CollectiveWorkload::shortlist() const { return shortlist_for(call_, parameters_); }

std::vector<Field> CollectiveWorkload::fields_after_failure(CollectiveLibrary& library, std::size_t /*index*/) const {
  return choice_fields(library.choose_uncached(call_));
}

void complete_collective_scenario(const StoredRow& stored) {
  stored.add_defaults(is_shared_row_key);
  // Each trial makes its own choice, and the protocol of `optimal` may be its stand-in's.
  if (stored.point.count("trials") == 1 && stored.point.text("algorithm") != optimal_name)
    stored.add_chosen({"algorithm", "protocol"});
}

WorkloadKind collective_kind() {
  return {.selects = [](const Point&) { return true; },
          .read = make_workload<CollectiveWorkload>,
          .shared_keys = call_keys(),
          .read_files = read_matrix_file,
          .ranks_needed = ranks_of_matrix,
          .complete_scenario = complete_collective_scenario};
}

}  // namespace podsim
