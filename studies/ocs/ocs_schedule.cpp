// A job that reshapes its slice between phases, against the same job on the best single shape.
// Setting up the first shape is counted for neither.
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "settings/pod.h"
#include "studies/ocs/mix.h"
#include "studies/ocs/ocs_studies.h"
#include "topology/ocs/planner.h"

namespace podsim {
namespace {

/// One phase of the job, and the shape that it gets.
struct Step {
  std::string name;
  double repeats = 1;
  std::optional<SliceShape> wanted;
  std::vector<Entry> mix;

  std::vector<MixTime> times;  // of one repeat, by candidate shape
  std::size_t shape = 0;       // an index into the candidate shapes
  Plan plan;
};

Step read_phase(const CubePod& pod, const JobPhase& phase, std::size_t index) {
  const Point point(phase.own.settings);
  Step step{point.has("name") ? std::string(point.text("name")) : std::to_string(index + 1), point.number("repeats")};
  if (point.has("shape")) {
    step.wanted = {parse_shape(point.text("shape")), point.flag("twist")};
    at_place(point.origin("shape"), [&] { return pod.torus_of(*step.wanted); });
  } else if (point.find("twist") != nullptr) {
    throw InputError("{}: needs the phase's shape too", point.origin("twist"));
  }
  step.mix = mix_of(phase);
  return step;
}

std::uint32_t chips_of_job(const CubePod& pod, const Point& base, const std::vector<JobPhase>& phases,
                           const std::vector<Step>& steps) {
  for (const char* key : {"shape", "twist", "faults", "slice"}) {
    if (base.find(key) != nullptr) {
      throw InputError("{}: a job's shapes go in its phases, on a healthy slice", base.origin(key));
    }
  }
  std::uint32_t chips = base.small_count("ranks");
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const auto& wanted = steps[index].wanted;
    if (wanted && chips == 0) chips = chips_in(wanted->shape);
    if (wanted && chips != chips_in(wanted->shape)) {
      throw InputError("{}: {} has {} chips, but the job has {}; every phase needs the same", phases[index].own.origin,
                       format_shape(wanted->shape), chips_in(wanted->shape), chips);
    }
  }
  if (chips == 0) throw InputError("{}: give the phases a shape, or the job its ranks", phases.front().own.origin);
  check_slice_chips(pod, chips, base.origin("ranks"));
  return chips;
}

/// The phases' own shapes come first, so that they win ties.
std::vector<SliceShape> candidates_for(const CubePod& pod, const Settings& base, std::uint32_t chips,
                                       const std::vector<Step>& steps) {
  std::vector<SliceShape> shapes;
  const auto add = [&](const SliceShape& shape) {
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  };
  bool every_order = false;
  for (const Step& step : steps) {
    if (step.wanted) add(*step.wanted);
    every_order |= order_matters(pod, base, step.mix);
  }
  std::ranges::for_each(pod.shapes(chips, every_order), add);
  return shapes;
}

/// The shape with the least cost. `preferred`, and then the earlier ones, win ties.
template <typename Cost>
std::size_t cheapest(std::size_t shapes, std::size_t preferred, const Cost& cost) {
  std::size_t best = preferred;
  for (std::size_t shape = 0; shape < shapes; ++shape) {
    if (cost(shape) < cost(best) * (1 - 1e-9)) best = shape;
  }
  return best;
}

void choose_and_plan(const CubePod& pod, const std::vector<SliceShape>& shapes, std::size_t fixed,
                     std::vector<Step>& steps) {
  const Step* previous = nullptr;
  for (Step& step : steps) {
    step.shape = step.wanted ? std::ranges::find(shapes, *step.wanted) - shapes.begin()
                             : cheapest(shapes.size(), previous == nullptr ? fixed : previous->shape,
                                        [&](std::size_t shape) { return step.times[shape].time_s; });
    if (std::isinf(step.times[step.shape].time_s)) {
      throw InputError("{}: the algorithm cannot run on {}", step.mix.front().origin,
                       format_slice_shape(shapes[step.shape]));
    }
    step.plan =
        plan_pod(pod, previous == nullptr ? PodState{} : previous->plan.state, {{{"job", shapes[step.shape], {}}}});
    if (previous == nullptr) step.plan = {step.plan.state};
    previous = &step;
  }
}

struct Totals {
  double repeats = 0;
  double running_s = 0;
  double fixed_s = 0;
  double switching_s = 0;
  std::size_t moved_circuits = 0;

  void add(const Step& step, std::size_t fixed) {
    repeats += step.repeats;
    running_s += step.repeats * step.times[step.shape].time_s;
    fixed_s += step.repeats * step.times[fixed].time_s;
    switching_s += step.plan.reconfigure_time.seconds();
    moved_circuits += step.plan.moved_circuits;
  }

  /// What all repeats must be multiplied by for the switching to be won back. NaN if it never is.
  double break_even() const {
    return fixed_s > running_s * (1 + 1e-9) ? switching_s / (fixed_s - running_s) : undefined;
  }
};

}  // namespace

Table schedule_job(const std::vector<Settings>& systems, const std::vector<JobPhase>& phases,
                   const RunOptions& options) {
  const Settings& base = without_lists(systems, "a job");
  const CubePod pod = read_cube_pod(Point(base));
  std::vector<Step> steps;
  std::vector<std::vector<Entry>> mixes;
  mixes.reserve(phases.size());
  for (const JobPhase& phase : phases) mixes.push_back(steps.emplace_back(read_phase(pod, phase, steps.size())).mix);
  const std::uint32_t chips = chips_of_job(pod, Point(base), phases, steps);
  const std::vector<SliceShape> shapes = candidates_for(pod, base, chips, steps);
  const auto times = time_mixes(base, mixes, shapes, options);
  for (std::size_t index = 0; index < steps.size(); ++index) steps[index].times = times[index];

  const std::size_t fixed = cheapest(shapes.size(), 0, [&](std::size_t shape) {
    double total_s = 0;
    for (const Step& step : steps) total_s += step.repeats * step.times[shape].time_s;
    return total_s;
  });
  choose_and_plan(pod, shapes, fixed, steps);
  Totals job;
  for (const Step& step : steps) job.add(step, fixed);

  Table table;
  const auto add_row = [&](const std::string& name, const SliceShape& shape, const Totals& totals, double break_even) {
    table.add_row({{"system", std::string(Point(base).text("name"))},
                   {"ranks", std::int64_t{chips}, "1"},
                   {"phase", name},
                   {"shape", format_shape(shape.shape)},
                   {"twist", shape.twist},
                   {"repeats", totals.repeats, "1"},
                   {"moved_circuits", static_cast<std::int64_t>(totals.moved_circuits), "1"},
                   {"reconfigure_s", totals.switching_s, "s"},
                   {"time_s", totals.running_s + totals.switching_s, "s"},
                   {"fixed_shape", format_shape(shapes[fixed].shape)},
                   {"fixed_twist", shapes[fixed].twist},
                   {"fixed_time_s", totals.fixed_s, "s"},
                   {"break_even_repeats", break_even, "1"}});
  };
  double break_even_in_all = 0;
  for (const Step& step : steps) {
    Totals totals;
    totals.add(step, fixed);
    const double break_even = std::floor(job.break_even() * step.repeats) + 1;
    break_even_in_all += break_even;
    add_row(step.name, shapes[step.shape], totals, break_even);
  }
  add_row("total", {}, job, break_even_in_all);
  return table;
}

}  // namespace podsim
