#include "studies/ocs/mix.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "sweep/run.h"
#include "workloads/registry.h"

namespace podsim {

std::vector<Entry> mix_of(const JobPhase& phase) {
  Settings shared = phase.own.settings;
  std::erase_if(shared, [](const auto& entry) { return core_keys().at(entry.first).scope != Scope::row; });
  std::vector<Entry> mix = phase.mix;
  if (mix.empty()) mix.push_back({{}, phase.own.origin});
  for (Entry& entry : mix) entry.settings.insert(shared.begin(), shared.end());
  return mix;
}

Settings on_shape(Settings base, const SliceShape& shape) {
  base.erase("ranks");
  base["shape"] = {{format_shape(shape.shape)}, "shape"};
  base["twist"] = {{shape.twist ? "true" : "false"}, "twist"};
  return base;
}

bool order_matters(const CubePod& pod, const Settings& base, std::span<const Entry> mix) {
  const auto has_groups = [](const Settings& settings) {
    return settings.contains("group_size") || settings.contains("group_stride");
  };
  return !pod.domain().axis_rates.empty() || has_groups(base) || std::ranges::any_of(mix, has_groups, &Entry::settings);
}

const Settings& without_lists(const std::vector<Settings>& systems, std::string_view what) {
  if (systems.size() > 1) throw InputError("{} takes one system, not a list of {}", what, systems.size());
  for (const auto& entry : systems.front()) {
    const Key& key = all_keys().at(entry.first);
    if (key.arity != Arity::sweeps || key.scope == Scope::command || entry.second.values.size() == 1) continue;
    throw InputError("{}: {} takes one value here, not a list", entry.second.origin, what);
  }
  return systems.front();
}

std::vector<SliceShape> able_shapes(const Settings& base, const std::vector<Entry>& mix,
                                    const std::vector<SliceShape>& shapes) {
  std::vector<SliceShape> able;
  std::ranges::copy_if(shapes, std::back_inserter(able), [&](const SliceShape& shape) {
    return std::ranges::all_of(mix, [&](const Entry& entry) {
      Settings settings = on_shape(base, shape);
      overlay(settings, entry.settings);
      const Point point(settings, all_keys());
      const System system = read_system(point);
      return point.list("algorithm").size() > 1 || can_run(point, system, blueprint_of(point, system));
    });
  });
  return able.empty() ? shapes : able;
}

std::vector<std::vector<MixTime>> time_mixes(const Settings& base, const std::vector<std::vector<Entry>>& mixes,
                                             const std::vector<SliceShape>& shapes, const RunOptions& options) {
  std::vector<Settings> rows;
  std::vector<std::vector<SliceShape>> able;
  for (const std::vector<Entry>& mix : mixes) {
    for (const SliceShape& shape : able.emplace_back(able_shapes(base, mix, shapes))) {
      for (const Entry& entry : mix) overlay(rows.emplace_back(on_shape(base, shape)), entry.settings);
    }
  }
  const Table results = run_sweep(Sweep(std::move(rows)), options);

  std::vector<std::vector<MixTime>> times(mixes.size(), std::vector<MixTime>(shapes.size(), {.time_s = INFINITY}));
  std::size_t row = 0;
  for (std::size_t index = 0; index < mixes.size(); ++index) {
    for (const SliceShape& shape : able[index]) {
      MixTime& total = times[index][std::ranges::find(shapes, shape) - shapes.begin()];
      total = {};
      double longest_s = 0;
      for (const Entry& entry : mixes[index]) {
        const std::string status = to_text(results.at("status", row));
        if (status != status_ok) throw RunError("{}: {}", entry.origin, status);
        const double weight = Point(entry.settings).number("weight");
        const double time_s = weight * to_number(results.at("time_s", row));
        if (time_s > longest_s) total.bottleneck = to_text(results.at("bottleneck", row));
        longest_s = std::max(longest_s, time_s);
        total.time_s += time_s;
        total.bound_s += weight * to_number(results.at("bound_s", row++));
      }
    }
  }
  return times;
}

}  // namespace podsim
