#include "workloads/collective/call_run.h"

#include <cmath>
#include <utility>

#include "workloads/collective/uneven_keys.h"

namespace podsim {

ChosenRun forecast_call(const Fabric& fabric, CollectiveLibrary& library, const CollectiveCall& call,
                        const RunSettings& settings, const RunContext& context) {
  // Without faults or late ranks, the run by which the library chooses is already the answer. That of `optimal` has the
  // faults.
  if ((fabric.blueprint().faults.empty() || is_optimal(call)) && settings.late.empty())
    return library.run_alone(call, context);
  const auto run = [&](const CollectiveCall& groups, const Choice& choice, const RunContext& part) {
    return ChosenRun{choice, forecast_program(fabric, library.lower(groups, choice), settings, part)};
  };
  if (call.groups.in_step() == nullptr || is_optimal(call)) return run(call, library.choose_uncached(call), context);

  // Groups that run apart may overlap their phases, which by itself changes the time. So they stay in step, as they are
  // on the healthy fabric, unless the faults hold them up.
  CollectiveCall together = call;
  together.groups = *call.groups.in_step();
  const ChosenRun healthy = library.run_alone(together, context.aside());
  ChosenRun in_step = run(together, healthy.choice, context.part(0, 2));
  const double healthy_s = healthy.simulation.outcome.time_s;
  if (std::abs(in_step.simulation.outcome.time_s - healthy_s) <= 1e-9 * healthy_s) return in_step;
  return run(call, healthy.choice, context.part(1, 2));
}

ChosenRun simulate_call(const Fabric& fabric, CollectiveLibrary& library, const CollectiveCall& call,
                        const RunSettings& settings, const RunContext& context) {
  ChosenRun run = forecast_call(fabric, library, call, settings, forecast_context(settings, context));
  return {run.choice, run_chosen_engine(fabric, std::move(run.simulation), settings, context)};
}

double bound_of_call(const CollectiveCall& call, const LibraryParameters& parameters, const LowerBound& bound) {
  if (is_expert_exchange(call.collective)) return bound.seconds(call.routing, call.groups.grouping());
  const BoundEffort effort = is_optimal(call) ? BoundEffort::thorough : BoundEffort::slight;
  if (!call.pair_sizes) return bound.seconds(call.collective, call.groups.grouping(), call.size, effort);
  // With no protocol the program sends only the payload, every byte of which must arrive.
  return bound.seconds(lower(call, {candidates_for(call, parameters).front().algorithm}, {}));
}

std::string title_of(const CollectiveCall& call) {
  return fmt::format("{} of {}", name_of(call.collective), format_bytes(call.size));
}

void describe_call(const CollectiveCall& call, const Point& point, Row& row) {
  row.set("collective", text_cell(name_of(call.collective)));
  row.set("group_size", count_cell(call.groups.grouping().size));
  row.set("group_stride", count_cell(call.groups.grouping().stride));
  row.set("size_bytes", count_cell(call.size.count));
  if (const auto matrix = matrix_in(point)) row.set("traffic", matrix->name);
  if (point.has("skew")) row.set("skew", point.number("skew"));
}

std::vector<Field> choice_fields(const Choice& choice) {
  return {{"algorithm", text_cell(choice.algorithm->name)},
          {"protocol", text_cell(choice.protocol ? protocol_kinds.at(*choice.protocol).name : "")}};
}

void add_bandwidths(const CollectiveCall& call, std::uint32_t repeats, RowResult& result) {
  const double algbw = algbw_of(repeats * call.size.real(), result.simulation.outcome.time_s);
  result.fields.push_back({"algbw_GBps", algbw});
  result.fields.push_back({"busbw_GBps", algbw * bus_factor(call.collective, call.groups.grouping().size)});
}

}  // namespace podsim
