#include "studies/operation/operation_settings.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "settings/applicability.h"
#include "settings/input_file.h"
#include "settings/pod.h"
#include "settings/toml.h"
#include "topology/scale_up/torus/slice_rules.h"
#include "workloads/registry.h"

namespace podsim::operation {
namespace {

constexpr std::uint64_t most_failures = 10'000'000;  // expected in one row

struct JobLogFile : SettingContents {
  JobLog log;
};

void check_operation_keys(const Settings& settings) {
  static const Names taken{"jobs",   "ranks",  "days",      "host_mtbf", "repair_time", "restart_time",  "seed",
                           "format", "output", "no_detail", "threads",   "system",      "format_version"};
  for (const auto& entry : settings) {
    if (!is_system_key(entry.first) && std::ranges::count(taken, entry.first) == 0)
      throw InputError("{}: does not apply to `podsim ocs operate`; leave it out", entry.second.origin);
  }
  const Point point(settings);
  if (point.has("jobs") && point.has("ranks"))
    throw InputError("{}: the log ({}) already says what runs; give one", point.origin("ranks"), point.origin("jobs"));
  if (!point.has("jobs") && !point.has("ranks"))
    throw InputError("give --jobs FILE.csv to replay a log, or --ranks N to keep the queue full of jobs of N chips");
  for (const char* key : {"repair_time", "restart_time"}) {
    if (settings.contains(key) && !point.has("host_mtbf"))
      throw InputError("{}: needs --host-mtbf, without which no host fails", point.origin(key));
  }
}

void read_job_log(Setting& setting, const std::filesystem::path& folder) {
  InputFile file(setting, folder);
  const auto contents = std::make_shared<JobLogFile>();
  contents->log = parse_job_log(file.text(), file.name());
  file.accept(contents, file.is_worth_inlining() ? format_job_log(contents->log) : "");
}

/// Returns the shape that is asked for, or else the most cubic shape of the smallest slice that holds the ranks.
SliceShape slice_for(const CubePod& pod, const SliceRequest& request) {
  const ScaleUp& domain = pod.domain();
  if (request.ranks > domain.chips) {
    throw InputError("a job of {} chips is larger than the pod; at most {} chips, as {}, would fit", request.ranks,
                     domain.chips, format_shape(pod.shapes(domain.chips, false).at(0).shape));
  }
  const std::uint32_t cube = pod.chips_per_cube();
  for (std::uint32_t chips = request.ranks; chips < cube; ++chips) {
    if (request.shape) {
      make_slice(domain, request.shape->shape, request.shape->twist);
      return *request.shape;
    }
    if (const auto shapes = legal_shapes(domain, chips); !shapes.empty()) return {shapes.front()};
  }
  SliceShape shape = request.shape ? *request.shape : pod.shapes((request.ranks + cube - 1) / cube * cube, false).at(0);
  pod.torus_of(shape);
  return shape;
}

std::shared_ptr<const JobLog> jobs_of(const Point& point, const CubePod& pod) {
  if (const auto file = point.contents<JobLogFile>("jobs")) return {file, &file->log};
  const SliceRequest request{point.small_count("ranks"), std::nullopt, point.origin("ranks")};
  const SliceShape shape = at_place(request.origin, [&] { return slice_for(pod, request); });
  return std::make_shared<const JobLog>(
      JobLog{"", {request}, std::vector(pod.domain().chips / chips_in(shape.shape), Job{0, INFINITY, 0})});
}

Conditions read_conditions(const Point& point, const CubePod& pod) {
  Conditions conditions{point.number("days") * day_s, 0, {INFINITY, 0, point.count("seed")}};
  if (!point.has("host_mtbf")) return conditions;
  Reliability& reliability = conditions.reliability;
  reliability.host_mtbf_s = point.duration_s("host_mtbf");
  reliability.repair_s = point.duration_s("repair_time");
  conditions.restart_s = point.duration_s("restart_time");
  const std::uint32_t hosts = pod.domain().chips / pod.ocs().chips_per_host;
  const double failures_a_day = hosts * day_s / (reliability.host_mtbf_s + reliability.repair_s);
  if (failures_a_day * point.number("days") > most_failures) {
    throw InputError("{}: {} hosts would fail {:.3g} times in {} days, past the limit of {}; give --days under {:.3g}",
                     point.origin("host_mtbf"), format_count(hosts), failures_a_day * point.number("days"),
                     point.text("days"), format_count(most_failures), most_failures / failures_a_day);
  }
  return conditions;
}

/// Whether the key of a system says how the pod is divided or switched, or only names the system.
bool describes_pod(std::string_view key) {
  static const Names others{"name", "scale_up.chips", "scale_up.cube", "scale_up.shapes", "scale_up.reconfigure_time"};
  return key.starts_with("scale_up.ocs_") || key == "scale_up.chips_per_host" || std::ranges::count(others, key) > 0;
}

}  // namespace

void complete_settings(std::vector<Settings>& systems, const std::filesystem::path& folder) {
  for (Settings& system : systems) {
    check_operation_keys(system);
    system.try_emplace("days", Setting{{"30"}, "--days"});
    if (!system.contains("host_mtbf")) continue;
    system.try_emplace("repair_time", Setting{{"24 h"}, "--repair-time"});
    system.try_emplace("restart_time", Setting{{"0 s"}, "--restart-time"});
  }
  if (!systems.front().contains("jobs")) return;
  Setting jobs = systems.front().at("jobs");
  read_job_log(jobs, folder);
  for (Settings& system : systems) system["jobs"] = jobs;
}

OperationInput read_input(const Point& point) {
  OperationInput input{read_cube_pod(point)};
  input.conditions = read_conditions(point, input.pod);
  input.log = jobs_of(point, input.pod);
  for (const SliceRequest& request : input.log->requests)
    input.shapes.push_back(at_place(request.origin, [&] { return slice_for(input.pod, request); }));
  return input;
}

std::vector<std::string> warnings_of(const Point& point, const OperationInput& input) {
  const JobLog& log = *input.log;
  std::vector<std::string> warnings = log.warnings;
  if (const Setting* seed = point.find("seed"); seed != nullptr && !point.has("host_mtbf"))
    warnings.push_back(fmt::format("{} has no effect, since no host fails without --host-mtbf", seed->origin));
  for (const Key& key : core_keys()) {
    const Setting* setting = point.find(key.name);
    if (setting != nullptr && setting->source == Source::flag && key.scope == Scope::system && !describes_pod(key.name))
      warnings.push_back(fmt::format("{} has no effect, since no job's traffic is simulated", key.name));
  }
  const auto slice_chips = [&](const Job& job) { return chips_in(input.shapes[job.request].shape); };
  const auto is_rounded = [&](const Job& job) { return slice_chips(job) != log.requests[job.request].ranks; };
  if (const auto job = std::ranges::find_if(log.jobs, is_rounded); job != log.jobs.end()) {
    const SliceRequest& request = log.requests[job->request];
    const std::string count =
        fmt::format("; {} of {} jobs are rounded up", format_count(std::ranges::count_if(log.jobs, is_rounded)),
                    format_count(log.jobs.size()));
    warnings.push_back(fmt::format(
        "{}: no slice has {} chips; such a job takes the next larger one, here {}, and leaves the rest idle{}",
        request.origin, request.ranks, slice_chips(*job), point.has("jobs") ? count : ""));
  }
  const auto is_late = [&](const Job& job) { return job.submit_s >= input.conditions.end_s; };
  if (const auto late = std::ranges::count_if(log.jobs, is_late); late > 0) {
    warnings.push_back(fmt::format("{}: {} of {} jobs arrive after --days {}, and are left out; the last needs {:g}",
                                   log.name, format_count(late), format_count(log.jobs.size()), point.text("days"),
                                   std::floor(std::ranges::max(log.jobs, {}, &Job::submit_s).submit_s / day_s) + 1));
  }
  return warnings;
}

std::string operation_scenario(const Point& point) {
  Settings scenario;
  for (const Key& key : all_keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || key.scope > Scope::row || !point.has(key.name) || !applies(key, point)) continue;
    scenario.emplace(key.name, key.arity == Arity::list ? *setting : Setting{{std::string(point.text(key.name))}});
  }
  return format_toml(scenario, all_keys());
}

}  // namespace podsim::operation
