#include "workloads/engines.h"

#include <memory>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "engine/flow/flow_engine.h"
#include "engine/packet/footprint.h"
#include "engine/packet/packet_engine.h"

namespace podsim {

Simulation forecast_program(const Fabric& fabric, Program program, const RunSettings& settings,
                            const RunContext& context) {
  program.late = settings.late;
  const EngineOptions options = engine_options(settings.seed, context);
  return run_program(fabric, std::make_shared<const Program>(std::move(program)), settings.may_fold,
                     [&](const Fabric& on, const Program& run) { return run_flow_engine(on, run, options); });
}

RunContext forecast_context(const RunSettings& settings, const RunContext& context) {
  return settings.packets ? context.aside() : context;
}

std::optional<std::string> limit_passed(const Fabric& fabric, const RunSettings& settings, const Simulation& forecast) {
  if (forecast.outcome.time_s > limits::simulated_seconds) {
    // A wait that is too long for a Time has been cut to the longest one.
    return fmt::format("this would take at least {:.4g} days, past the limit of 100 days of simulated time",
                       forecast.outcome.time_s / 86'400);
  }
  const double events = forecast.outcome.packet_hops * events_per_packet_hop;
  // How much can be skipped shows only as the run goes, so the engine itself then keeps to the limit on events.
  const bool may_skip = settings.fast_forward && can_fast_forward(fabric);
  if (settings.packets && !may_skip && events > static_cast<double>(settings.max_events)) {
    return fmt::format(
        "the packet engine would need about {:.2g} events, past --max-events {:g}; use the flow engine (--engine "
        "flow) or a smaller size, or raise the limit",
        events, static_cast<double>(settings.max_events));
  }
  // A folded run simulates one chip, which is small.
  if (!settings.packets || !forecast.program || forecast.fold > 1) return std::nullopt;
  return why_too_large(fabric, *forecast.program, memory_limit(), may_skip);
}

Simulation run_chosen_engine(const Fabric& fabric, Simulation forecast, const RunSettings& settings,
                             const RunContext& context) {
  if (const auto limit = limit_passed(fabric, settings, forecast)) throw InputError("{}", *limit);
  if (!settings.packets) {
    forecast.outcome.packet_hops = 0;
    return forecast;
  }
  return run_program(fabric, forecast.program, settings.may_fold, [&](const Fabric& on, const Program& program) {
    EngineOptions options = engine_options(settings.seed, context);
    options.threads = context.threads.value_or(helpful_threads(on, forecast.outcome, available_threads()));
    options.max_events = static_cast<double>(settings.max_events);
    options.fast_forward = settings.fast_forward;
    return run_packet_engine(on, program, forecast.outcome, options);
  });
}

}  // namespace podsim
