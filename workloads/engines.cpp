#include "workloads/engines.h"

#include <memory>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "engine/flow/flow_engine.h"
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

std::optional<std::string> limit_passed(const RunSettings& settings, const Outcome& forecast) {
  if (forecast.time_s > limits::simulated_seconds) {
    return fmt::format("this would take {:.4g} days, past the limit of 100 days of simulated time",
                       forecast.time_s / 86'400);
  }
  const double events = forecast.packet_hops * events_per_packet_hop;
  if (settings.packets && events > static_cast<double>(settings.max_events)) {
    return fmt::format(
        "the packet engine would need about {:.2g} events, past --max-events {:g}; use the flow engine (--engine "
        "flow) or a smaller size, or raise the limit",
        events, static_cast<double>(settings.max_events));
  }
  return std::nullopt;
}

Simulation run_chosen_engine(const Fabric& fabric, Simulation forecast, const RunSettings& settings,
                             const RunContext& context) {
  if (const auto limit = limit_passed(settings, forecast.outcome)) throw InputError("{}", *limit);
  if (!settings.packets) {
    forecast.outcome.packet_hops = 0;
    return forecast;
  }
  return run_program(fabric, forecast.program, settings.may_fold, [&](const Fabric& on, const Program& program) {
    EngineOptions options = engine_options(settings.seed, context);
    options.threads = context.threads.value_or(helpful_threads(on, forecast.outcome, available_threads()));
    options.max_events = static_cast<double>(settings.max_events);
    return run_packet_engine(on, program, forecast.outcome, options);
  });
}

}  // namespace podsim
