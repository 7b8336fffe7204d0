#include "settings/pod_file.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/files/json.h"
#include "core/files/table_formats.h"
#include "core/files/text_file.h"
#include "settings/json_value.h"
#include "settings/network_profiles.h"
#include "settings/pod.h"
#include "settings/system_files.h"
#include "settings/toml.h"

namespace podsim {
namespace {

using Json = nlohmann::json;

constexpr std::uint32_t pod_format_version = 1;

Slice read_slice(const JsonValue& slice) {
  slice.allow_only({"name", "shape", "twist", "cubes"});
  const std::string shape = slice["shape"].text();
  const auto twist = slice.find("twist");
  return {slice["name"].text(),
          {at_place(slice["shape"].place(), [&] { return parse_shape(shape); }), twist && twist->flag()},
          slice["cubes"].counts()};
}

PodState read_state(const JsonValue& root) {
  PodState state;
  for (const JsonValue& slice : root["slices"].elements()) state.slices.push_back(read_slice(slice));
  for (const JsonValue& circuit : root["circuits"].elements()) {
    circuit.allow_only({"switch", "from_cube", "to_cube"});
    state.circuits.push_back({circuit["switch"].count(), circuit["from_cube"].count(), circuit["to_cube"].count()});
  }
  const auto read_down = [&](std::string_view key, std::set<std::uint32_t>& down) {
    if (const auto list = root.find(key)) std::ranges::copy(list->counts(), std::inserter(down, down.end()));
  };
  read_down("down_cubes", state.down.cubes);
  read_down("down_switches", state.down.switches);
  return state;
}

Settings read_system_of(const JsonValue& root, const std::filesystem::path& folder, const KeyTable& keys) {
  const auto whole = root.find("system_toml");
  if (!whole) return load_system(root["system"].text(), folder, "system", keys);
  Settings system;
  extend_system(system, parse_toml(whole->text(), "system_toml", keys));
  refuse_run_keys(system);
  system.try_emplace("name", Setting{{"pod"}, "system"});
  return system;
}

template <typename Items, typename Format>
std::string json_lines(const Items& items, const Format& format) {
  std::string text;
  for (const auto& item : items) text += fmt::format("{}\n    {}", text.empty() ? "" : ",", format(item));
  return fmt::format("[{}{}]", text, text.empty() ? "" : "\n  ");
}

}  // namespace

PodFile read_pod_file(const std::filesystem::path& path, const Settings& overrides, const KeyTable& keys) {
  const std::string text = read_text_file(path);
  return at_place(printable(path.string()), [&] {
    const Json json = parse_json(text);
    const JsonValue root(json, "");
    root.require_version(pod_format_version);
    root.allow_only({"format_version", "system", "system_toml", "slices", "circuits", "down_cubes", "down_switches",
                     "moved_circuits", "reconfigure_s"});
    PodFile file{read_system_of(root, path.parent_path(), keys), read_state(root)};
    extend_system(file.system, overrides);
    check_state(read_cube_pod(Point(file.system)), file.state);
    return file;
  });
}

void write_pod_file(std::ostream& out, const Settings& system, const Plan& plan) {
  Settings own = system;
  std::erase_if(own, [](const auto& entry) { return !is_system_key(entry.first); });
  out << fmt::format("{{\n  \"format_version\": {},\n  \"system\": {},\n", pod_format_version,
                     json_string(Point(system).text("name")));
  if (!std::ranges::all_of(own, [](const auto& entry) { return entry.second.source == Source::preset; })) {
    out << fmt::format("  \"system_toml\": {},\n", json_string(format_toml(own, core_keys())));
  }
  const PodState& state = plan.state;
  const std::string slices = json_lines(state.slices, [](const Slice& slice) {
    return fmt::format(R"({{"name": {}, "shape": "{}", "twist": {}, "cubes": [{}]}})", json_string(slice.name),
                       format_shape(slice.shape.shape), slice.shape.twist, fmt::join(slice.cubes, ", "));
  });
  const std::string circuits = json_lines(state.circuits, [](const Circuit& circuit) {
    return fmt::format(R"({{"switch": {}, "from_cube": {}, "to_cube": {}}})", circuit.optical_switch, circuit.from,
                       circuit.to);
  });
  out << fmt::format(R"(  "slices": {},
  "down_cubes": [{}],
  "down_switches": [{}],
  "moved_circuits": {},
  "reconfigure_s": {},
  "circuits": {}
}}
)",
                     slices, fmt::join(state.down.cubes, ", "), fmt::join(state.down.switches, ", "),
                     plan.moved_circuits, plan.reconfigure_time.seconds(), circuits);
}

}  // namespace podsim
