// The workload of `podsim run`: one collective, on all ranks or on groups of them.
#include <utility>

#include "workloads/collective/call_keys.h"
#include "workloads/collective/call_run.h"
#include "workloads/collective/uneven_keys.h"
#include "workloads/workload_kind.h"

namespace podsim {
namespace {

class CollectiveWorkload : public Workload {
 public:
  CollectiveWorkload(const Point& point, RunSettings run, const System& system, const Blueprint& blueprint)
      : Workload(std::move(run)),
        parameters_(system.library),
        call_(read_call(point, settings().placement, system, blueprint)) {}

  std::string title() const override { return title_of(call_); }

  Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const override {
    return forecast_call(fabric, library, call_, settings(), context).simulation;
  }

  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override {
    ChosenRun run = simulate_call(fabric, library, call_, settings(), context);
    RowResult result{.simulation = std::move(run.simulation),
                     .fields = choice_fields(run.choice),
                     .title = fmt::format("{}, {}", title(), run.choice.algorithm->name)};
    add_bandwidths(call_, 1, result);
    return one_row(std::move(result));
  }

  double bound_s(const LowerBound& bound, std::size_t /*index*/) const override {
    return bound_of_call(call_, parameters_, bound);
  }

  void describe(const Point& point, std::size_t /*index*/, Row& row) const override {
    describe_call(call_, point, row);
  }

  std::vector<Field> fields_after_failure(CollectiveLibrary& library, std::size_t /*index*/) const override {
    return choice_fields(library.choose_uncached(call_));
  }

 private:
  const LibraryParameters& parameters_;
  CollectiveCall call_;
};

std::uint32_t ranks_of_matrix(const Point& point) {
  const auto matrix = matrix_in(point);
  return matrix ? matrix->ranks : 0;
}

void complete_collective_scenario(const StoredRow& stored) {
  stored.add_defaults(is_shared_row_key);
  // Each trial makes its own choice.
  if (stored.point.count("trials") == 1) stored.add_chosen({"algorithm", "protocol"});
}

}  // namespace

WorkloadKind collective_kind() {
  return {.selects = [](const Point&) { return true; },
          .read = make_workload<CollectiveWorkload>,
          .shared_keys = call_keys(),
          .read_files = read_matrix_file,
          .ranks_needed = ranks_of_matrix,
          .complete_scenario = complete_collective_scenario};
}

}  // namespace podsim
