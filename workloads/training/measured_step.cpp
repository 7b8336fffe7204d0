#include "workloads/training/measured_step.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/error.h"
#include "core/quantity.h"
#include "settings/values.h"
#include "topology/builder/builder.h"
#include "workloads/registry.h"
#include "workloads/training/axis_order.h"
#include "workloads/training/training_job.h"

namespace podsim::training {
namespace {

/// Finds the speed at which the step of `point` takes `wanted_s`. A step is nearly linear in 1 / speed, so a few
/// secants find it.
double speed_for(const Point& point, double wanted_s) {
  const Fabric fabric = build_fabric(blueprint_of(point, read_system(point)));
  const System system = read_system(point, fabric.blueprint());
  const TrainingJob job = read_training_job(point, fabric.blueprint());
  const RunSettings settings = with_axis_order(read_run_settings(point, fabric.blueprint()), point, fabric.blueprint());
  const RunContext context{.threads = 1};
  CollectiveLibrary library(fabric, system.library, settings.seed, context);
  const auto step_s = [&](double stretch) {
    TrainingJob stretched = job;
    stretched.chip.slowdown *= stretch;
    return run_job(fabric, library, stretched, settings, context).outcome.time_s;
  };

  const double at_peak = job.chip.matmul_efficiency * job.framework.matmul_efficiency;
  double before = at_peak;
  double before_s = step_s(before);
  if (wanted_s < before_s) {
    throw InputError("even with matmuls at the chip's peak, this step takes {}; check the batch and the layout",
                     format_seconds(before_s));
  }
  double stretch = std::max(1.0, 2 * at_peak);
  constexpr int most_tries = 30;
  for (int tries = 0; tries < most_tries; ++tries) {
    const double seconds = step_s(stretch);
    if (std::abs(seconds - wanted_s) <= 1e-6 * wanted_s) break;
    const double slope = (seconds - before_s) / (stretch - before);
    before = stretch;
    before_s = seconds;
    // Where communication hides all computation, the step has no slope.
    const double next = slope > 0 ? stretch + (wanted_s - seconds) / slope : 2 * stretch;
    stretch = std::clamp(next, std::max(at_peak, stretch / 16), 16 * stretch);
    if (stretch == before) break;
  }
  return 1 / stretch;
}

/// Gives the measured run the listed shape that has its ranks. If even the first is too large, it gets the default.
void choose_shape(const Point& point, Settings& measured) {
  const auto& shapes = point.list("shape");
  if (shapes.empty()) return;
  const std::uint64_t ranks = Point(measured).count("ranks");
  const auto chips = [](const std::string& shape) { return chips_in(parse_shape(shape)); };
  if (const auto own = std::ranges::find(shapes, ranks, chips); own != shapes.end()) {
    measured["shape"] = {{*own}, point.origin("shape")};
  } else if (chips(shapes.front()) > ranks) {
    measured["shape"] = measured["twist"] = {};
  }
}

}  // namespace

double measured_speed(const Point& point) {
  if (!point.has("measured_step")) return point.has("speed_factor") ? point.number("speed_factor") : 1;
  if (point.has("speed_factor"))
    throw InputError("{} and {} are both given; keep one", point.origin("measured_step"), point.origin("speed_factor"));
  const std::string_view text = point.text("measured_step");
  return at_place(fmt::format("{} {}", point.origin("measured_step"), printable(text)), [&] {
    if (point.has("layout"))
      throw InputError("needs the measured run's own layout; give --tp and the rest, not --layout");
    const auto parts = split(text, ":");
    if (parts.size() != 2) throw InputError("write the ranks and their step's time, such as 64:12.3s");
    Settings measured{{"ranks", make_setting(point.keys().at("ranks"), {std::string(parts[0])}, "its ranks")},
                      {"faults", {}},
                      {"placement", {}}};
    if (measured.at("ranks").values.size() != 1) throw InputError("give one number of ranks, such as 64:12.3s");
    choose_shape(point, measured);
    return speed_for(point.with_first_values().with(measured), parse_duration(parts[1]));
  });
}

}  // namespace podsim::training
