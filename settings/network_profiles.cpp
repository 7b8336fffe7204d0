#include "settings/network_profiles.h"

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "settings/core_keys.h"
#include "settings/presets.h"
#include "settings/toml.h"

namespace podsim {
namespace {

/// The contents of a setting of `network` whose profile has been laid over the system.
struct AppliedProfile : SettingContents {};

bool has_profile(const Settings& system, std::string_view name) {
  const auto network = system.find("network");
  return network != system.end() && network->second.contents != nullptr && network->second.values.front() == name;
}

}  // namespace

void apply_network(std::string_view name, Settings& system) {
  const Preset& profile = network_profiles()[require_name(name, names_of(network_profiles()), "network")];
  if (has_profile(system, profile.name)) return;
  Settings keys = parse_toml(profile.toml, profile.name, core_keys());
  keys.erase("format_version");
  // A table [scale_out] needs a kind, and the profile must not give a network to a system that has none.
  if (std::ranges::none_of(system, [](const auto& entry) { return entry.first.starts_with("scale_out."); }))
    keys["scale_out.kind"] = {{"none"}, "scale_out.kind"};
  for (auto& entry : keys) entry.second.source = Source::preset;
  overlay(system, keys);

  Setting& network = system.try_emplace("network", Setting{{}, "--network", Source::flag}).first->second;
  network.values = {std::string(profile.name)};
  network.contents = std::make_shared<const AppliedProfile>();
}

void extend_system(Settings& system, Settings changes) {
  const auto network = changes.extract("network");
  extend(system, changes);
  if (!network) return;
  const Setting& named = network.mapped();
  if (named.values.size() > 1)
    throw InputError("{}: takes one value here, not a list of {}", named.origin, named.values.size());
  apply_network(named.values.front(), system);
  system["network"].origin = named.origin;
  system["network"].source = named.source;
  extend(system, changes);
}

}  // namespace podsim
