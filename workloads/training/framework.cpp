#include "workloads/training/framework.h"

#include <map>

#include "settings/presets.h"
#include "settings/toml.h"

namespace podsim::training {

std::string_view framework_name(const Point& point) {
  return point.text(point.has("framework") ? "framework" : "chip.framework");
}

const Settings& framework_profile(const Point& point) {
  static const auto by_name = [] {
    std::map<std::string_view, Settings> all{{"none", {}}};
    for (const Preset& profile : framework_profiles()) {
      all[profile.name] = parse_toml(profile.toml, profile.name, core_keys());
      all[profile.name].erase("format_version");
    }
    return all;
  }();
  return by_name.at(framework_name(point));
}

Framework read_framework(const Point& point) {
  Framework framework;
  for (const Point& layer : {Point(framework_profile(point)), point}) {
    const auto number = [&](std::string_view key, double& value) {
      value = layer.has(key) ? layer.number(key) : value;
    };
    const auto flag = [&](std::string_view key, bool& value) { value = layer.has(key) ? layer.flag(key) : value; };
    number("training.gradient_bytes", framework.gradient_bytes);
    number("training.bucket_parameters", framework.bucket_parameters);
    number("training.bucket_parameters_per_replica", framework.bucket_parameters_per_replica);
    number("training.overlap_cost", framework.overlap_cost);
    number("training.matmul_efficiency", framework.matmul_efficiency);
    number("training.attention_efficiency", framework.attention_efficiency);
    number("training.expert_efficiency", framework.expert_efficiency);
    number("training.elementwise_traffic", framework.elementwise_traffic);
    number("training.attention_block", framework.attention_block);
    number("training.logit_bytes", framework.logit_bytes);
    number("training.memory_reserve", framework.memory_reserve);
    number("training.routing_traffic", framework.routing_traffic);
    flag("training.holds_gathered_inputs", framework.holds_gathered_inputs);
    flag("training.shards_in_slice", framework.shards_in_slice);
    flag("training.replica_overlap", framework.replica_overlap);
    flag("training.prunes_recomputation", framework.prunes_recomputation);
    if (layer.has("training.expert_host_time"))
      framework.expert_host_s = layer.time("training.expert_host_time").seconds();
    if (layer.has("training.selective")) framework.selects_operators = layer.text("training.selective") == "operators";
  }
  return framework;
}

}  // namespace podsim::training
