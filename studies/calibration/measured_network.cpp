#include "studies/calibration/measured_network.h"

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "settings/applicability.h"
#include "settings/network_profiles.h"
#include "studies/calibration/prediction.h"

namespace podsim {
namespace {

std::string_view profile_name_of(const Series& series) { return Point(series.system).text("network"); }

std::string describe_network(const Series& series) {
  const std::string_view name = profile_name_of(series);
  return fmt::format("{} ran on {}", series.origin, name.empty() ? "the system's own network" : name);
}

/// Returns the settings of the series' system that its profile sets, as they are after any overrides.
Settings profile_settings_of(const Series& series) {
  if (profile_name_of(series).empty()) return {};
  Settings profile{{"scale_out.kind", {}}};  // without a kind, the profile would supply one
  apply_network(profile_name_of(series), profile);
  profile.erase("scale_out.kind");
  Settings settings;
  for (const auto& entry : profile) {
    const auto found = series.system.find(entry.first);
    if (found != series.system.end() && applies(core_keys().at(entry.first), Point(series.system)))
      settings.insert(*found);
  }
  return settings;
}

/// Returns the first series on each network. A series that stays within a domain is on none, unless it names one.
std::vector<const Series*> first_on_each_network(std::span<const Series> all) {
  std::vector<const Series*> firsts;
  for (const Series& series : all) {
    const auto is_alike = [&](const Series* first) { return profile_name_of(*first) == profile_name_of(series); };
    if (std::ranges::none_of(firsts, is_alike) && (series.names_network || job_size_of(series).spans_domains)) {
      firsts.push_back(&series);
    }
  }
  return firsts;
}

}  // namespace

Settings share_network(std::span<Series> all, std::span<const std::string_view> keys_to_fit) {
  if (std::ranges::none_of(all, &Series::names_network)) return {};
  const std::vector<const Series*> firsts = first_on_each_network(all);
  if (firsts.size() == 1) {
    const Settings system = firsts.front()->system;
    for (Series& series : all) series.system = system;
    return profile_settings_of(all.front());
  }
  const std::string clash = fmt::format("{}, but {}", describe_network(*firsts[0]), describe_network(*firsts[1]));
  if (keys_to_fit.empty()) {
    throw InputError("-o fits one network: {}; fit them apart, or give --fit only keys that no profile sets", clash);
  }
  for (const Series* first : firsts) {
    const Settings profile = profile_settings_of(*first);
    const auto key = std::ranges::find_if(keys_to_fit, [&](std::string_view name) { return profile.contains(name); });
    if (key != keys_to_fit.end()) {
      throw InputError("--fit: {} is set by the profile {}, so it needs one network: {}", *key, profile_name_of(*first),
                       clash);
    }
  }
  return {};
}

}  // namespace podsim
