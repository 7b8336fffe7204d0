#include "studies/calibration/priors.h"

#include <algorithm>
#include <array>

#include "core/quantity.h"
#include "settings/applicability.h"
#include "studies/calibration/prediction.h"

namespace podsim {
namespace {

/// The spread of the keys whose names end alike.
struct SpreadRule {
  std::string_view ending;
  double spread;
};

/// Clusters differ most in their network's software, whose cost all protocols pay alike. A few small jobs see each
/// protocol at only a few sizes, so a protocol's own costs would follow the noise if they were loose. The first rule
/// that matches holds.
constexpr std::array spread_rules{
    SpreadRule{"library.network_latency", loose_spread},
    SpreadRule{"library.peer_latency", loose_spread},
    SpreadRule{"library.launch_latency", loose_spread},
    SpreadRule{"library.step_latency", loose_spread},
    SpreadRule{"scale_out.efficiency", 1},
    SpreadRule{"scale_up.efficiency", 0.5},
    SpreadRule{".launch_latency", 1},
    SpreadRule{".step_latency", 0.5},
    SpreadRule{".network_launch_latency", 0.5},
    SpreadRule{".network_step_latency", 0.3},
    SpreadRule{"channel_rate", 0.5},
    SpreadRule{"", 0.3},
};

Prior usual_prior(const Key& key) {
  const auto matches = [&](const SpreadRule& rule) { return key.name.ends_with(rule.ending); };
  return {&key, std::ranges::find_if(spread_rules, matches)->spread};
}

/// Whether the key is a cost of the library that the system has, and that measured times can bear on.
bool is_library_cost(const Key& key, const Point& system) {
  if (!key.name.starts_with("library.") || !can_fit(key) || system.find(key.name) == nullptr) return false;
  // The estimates are the library's own constants. Simple's rate cannot be told from the efficiency, of which it is a
  // share.
  if (key.name.starts_with("library.estimates.") || key.name == "library.simple.rate") return false;
  return fittable_value(key, system.text(key.name)) > 0;
}

}  // namespace

bool can_fit(const Key& key) {
  return key.scope == Scope::system && key.arity != Arity::list &&
         (key.type == ValueType::time || key.type == ValueType::rate || key.type == ValueType::number);
}

double fittable_value(const Key& key, std::string_view text) {
  if (text.empty()) return 0;
  if (key.type == ValueType::time) return parse_time(text).seconds();
  return key.type == ValueType::rate ? parse_bandwidth(text).bytes_per_second : parse_number(text);
}

std::vector<Prior> usual_priors(std::span<const Series> all) {
  const Point system(all.front().system);
  // Runs across domains alone would blame the links inside one for the network's faults.
  const bool measured_inside =
      std::ranges::any_of(all, [](const Series& series) { return !job_size_of(series).spans_domains; });
  const bool has_network_costs = std::ranges::any_of(
      all.front().system, [](const auto& entry) { return entry.first.find(".network_") != std::string::npos; });
  std::vector<const Key*> keys;
  for (const Key& key : core_keys()) {
    if (is_library_cost(key, system) && (measured_inside || !has_network_costs || is_network_key(key.name))) {
      keys.push_back(&key);
    }
  }
  if (std::ranges::count(keys, ValueType::time, &Key::type) == 0) {
    keys.insert(keys.end(), {&core_keys().at("library.launch_latency"), &core_keys().at("library.step_latency")});
  }
  for (const char* name : {"scale_up.efficiency", "scale_out.efficiency"}) {
    const Key& key = core_keys().at(name);
    if (applies(key, system) && (measured_inside || is_network_key(name))) keys.push_back(&key);
  }
  std::vector<Prior> priors(keys.size());
  std::ranges::transform(keys, priors.begin(), [](const Key* key) { return usual_prior(*key); });
  return priors;
}

}  // namespace podsim
