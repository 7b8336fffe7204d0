#include "settings/pod_file.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/files/json.h"
#include "core/files/table_formats.h"
#include "core/files/text_file.h"
#include "core/limits.h"
#include "settings/network_profiles.h"
#include "settings/pod.h"
#include "settings/system_files.h"
#include "settings/toml.h"

namespace podsim {
namespace {

using Json = nlohmann::json;

constexpr std::uint32_t pod_format_version = 1;

/// A value of the JSON file, with its path for messages, such as "slices[2].shape".
class Value {
 public:
  Value(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  void allow_only(const Names& keys) const {
    expect(json_.is_object(), "an object");
    std::set<std::size_t> seen;
    for (const auto& item : json_.items()) {
      if (!seen.insert(at_place(place(), [&] { return require_name(item.key(), keys, "key"); })).second) {
        throw InputError("{}: has the key {} twice", place(), quote(item.key()));
      }
    }
  }

  std::optional<Value> find(std::string_view key) const {
    expect(json_.is_object(), "an object");
    for (const auto& item : json_.items()) {
      if (find_name(item.key(), {key})) {
        return Value(item.value(), fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
      }
    }
    return std::nullopt;
  }

  Value operator[](std::string_view key) const {
    if (auto found = find(key)) return *found;
    throw InputError("{}: lacks the key '{}'", place(), key);
  }

  std::vector<Value> elements() const {
    expect(json_.is_array(), "a list");
    std::vector<Value> values;
    for (const Json& element : json_) values.emplace_back(element, fmt::format("{}[{}]", path_, values.size()));
    return values;
  }

  std::uint32_t count() const {
    expect(json_.is_number_unsigned() && json_.get<std::uint64_t>() <= limits::ranks,
           "a whole number from 0 to 2,097,152");
    return json_.get<std::uint32_t>();
  }

  std::vector<std::uint32_t> counts() const {
    std::vector<std::uint32_t> numbers;
    for (const Value& element : elements()) numbers.push_back(element.count());
    return numbers;
  }

  std::string text() const {
    expect(json_.is_string(), "text in quotes");
    return json_.get<std::string>();
  }

  bool flag() const {
    expect(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  std::string place() const { return path_.empty() ? "the top level" : path_; }

 private:
  void expect(bool holds, std::string_view what) const {
    if (!holds) throw InputError("{}: {} is not {}", place(), quote(json_.dump()), what);
  }

  const Json& json_;
  std::string path_;
};

Slice read_slice(const Value& slice) {
  slice.allow_only({"name", "shape", "twist", "cubes"});
  const std::string shape = slice["shape"].text();
  const auto twist = slice.find("twist");
  return {slice["name"].text(),
          {at_place(slice["shape"].place(), [&] { return parse_shape(shape); }), twist && twist->flag()},
          slice["cubes"].counts()};
}

PodState read_state(const Value& root) {
  PodState state;
  for (const Value& slice : root["slices"].elements()) state.slices.push_back(read_slice(slice));
  for (const Value& circuit : root["circuits"].elements()) {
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

Settings read_system_of(const Value& root, const std::filesystem::path& folder, const KeyTable& keys) {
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
    const Value root(json, "");
    if (const std::uint32_t version = root["format_version"].count(); version != pod_format_version) {
      throw InputError("format_version is {}, but this podsim reads {}{}", version, pod_format_version,
                       version > pod_format_version ? "; upgrade podsim" : "");
    }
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
