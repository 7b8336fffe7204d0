#include "settings/system_files.h"

#include "core/error.h"
#include "core/files/foreign_formats.h"
#include "core/files/text_file.h"
#include "core/limits.h"
#include "settings/direct_connect_settings.h"
#include "settings/graph_system.h"
#include "settings/graphs/graph_file.h"
#include "settings/network_profiles.h"
#include "settings/point.h"
#include "settings/toml.h"

namespace podsim {

namespace fs = std::filesystem;

namespace {

/// Finds a preset by its name, or else by one of its aliases. Returns null if there is none.
const Preset* preset_called(std::string_view name) {
  if (const auto index = find_name(name, names_of(presets()))) return &presets()[*index];
  for (const Preset& preset : presets()) {
    const Settings settings = parse_toml(preset.toml, preset.name, core_keys());
    const auto aliases = Point(settings).list("aliases");
    if (find_name(name, {aliases.begin(), aliases.end()})) return &preset;
  }
  return nullptr;
}

/// One preset or file, and the folder that its own `extends` is relative to.
struct Layer {
  Settings settings;
  fs::path folder;
};

Layer read_layer(std::string_view name, const fs::path& folder, const KeyTable& keys) {
  const fs::path path = folder / name;
  const bool looks_like_path = name.find('/') != std::string_view::npos ||
                               find_name(path.extension().string(), {".toml", ".graphml", ".json", ".txt"});
  if (!looks_like_path && (preset_called(name) != nullptr || !is_present(path))) {
    const Preset& preset = find_preset(name);
    Settings settings = parse_toml(preset.toml, preset.name, core_keys());
    settings["name"].values = {std::string(preset.name)};
    for (auto& entry : settings) entry.second.source = Source::preset;
    return {std::move(settings), {}};
  }
  Settings settings = read_system_file(path, keys);
  name_after_file(path, settings);
  return {std::move(settings), path.parent_path()};
}

}  // namespace

Settings read_system_file(const fs::path& path, const KeyTable& keys) {
  std::string text = lower_case(path.extension().string()) == ".toml" ? read_text_file(path) : read_table_file(path);
  if (text.empty()) throw InputError("{}: the file is empty", printable(path.string()));
  const std::string name = printable(path.string());
  constexpr std::string_view expected =
      "a system is a TOML file, an ns-3 link list, or a graph in GraphML or NetworkX's JSON";
  if (is_graph(text))
    return {{"graph", naming_foreign_format(text, name, expected, [&] { return graph_setting(text, path); })}};
  if (text.size() > limits::file_bytes) {
    throw InputError("{} is past the limit of {} for a configuration file", quote(path.string()),
                     format_bytes({limits::file_bytes}));
  }
  Settings settings = naming_foreign_format(text, name, expected, [&] { return parse_toml(text, name, keys); });
  if (settings.contains("graph")) read_graph(settings["graph"], path.parent_path());
  read_circuit_files(settings, path.parent_path());
  return settings;
}

const Preset& find_preset(std::string_view name) {
  if (const Preset* preset = preset_called(name)) return *preset;
  return presets()[require_name(name, names_of(presets()), "system")];
}

void name_after_file(const fs::path& path, Settings& settings) {
  const std::string stem = path.stem().string();
  settings.try_emplace("name", Setting{{!stem.empty() && is_plain_text(stem) ? stem : "system"}, path.string()});
}

std::optional<Setting> take_base(Settings& settings) {
  auto extends = settings.extract("extends");
  auto system = settings.extract("system");
  if (extends && system) {
    throw InputError("{}: the file also has `extends`; keep one of the two", system.mapped().origin);
  }
  if (!extends && !system) return std::nullopt;
  return std::move((extends ? extends : system).mapped());
}

void refuse_run_keys(const Settings& system) {
  for (const auto& entry : system) {
    if (is_system_key(entry.first) || entry.first == "format_version") continue;
    throw InputError("{}: belongs in a study file (podsim run FILE), not in a system file", entry.second.origin);
  }
}

Settings load_system(std::string name, fs::path folder, std::string origin, const KeyTable& keys) {
  std::vector<Settings> layers;
  while (true) {
    if (std::ssize(layers) == limits::nesting) {
      throw InputError("{}: files extend each other in a circle, or more than {} deep", origin, limits::nesting);
    }
    Layer layer = at_place(origin, [&] { return read_layer(name, folder, keys); });
    const std::optional<Setting> base = take_base(layer.settings);
    refuse_run_keys(layer.settings);
    layers.push_back(std::move(layer.settings));
    if (!base) break;
    if (base->values.size() > 1) throw InputError("{}: a system extends one other, not a list", base->origin);
    name = base->values.front();
    folder = layer.folder;
    origin = base->origin;
  }
  Settings system;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    for (const char* key : {"description", "evidence", "aliases"}) system.erase(key);
    extend_system(system, *layer);
  }
  return system;
}

}  // namespace podsim
