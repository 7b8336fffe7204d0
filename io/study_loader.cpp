#include "io/study_loader.h"

#include "core/error.h"
#include "core/limits.h"
#include "io/text_file.h"
#include "io/toml.h"
#include "study/keys.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

Settings read_file(const fs::path& path) { return parse_toml(read_text_file(path), printable(path.string())); }

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void name_after_file(const fs::path& path, Settings& settings) {
  const std::string stem = path.stem().string();
  settings.try_emplace("name", Setting{{!stem.empty() && is_plain_text(stem) ? stem : "system"}, path.string()});
}

/// Removes and returns the systems that a file builds on, under either of the key's two names.
std::optional<Setting> take_base(Settings& settings) {
  auto extends = settings.extract("extends");
  auto system = settings.extract("system");
  if (extends && system)
    throw InputError("{}: the file also has `extends`; keep one of the two", system.mapped().origin);
  if (!extends && !system) return std::nullopt;
  return std::move((extends ? extends : system).mapped());
}

struct Source {
  Settings settings;
  fs::path folder;
};

Source read_source(std::string_view name, const fs::path& folder) {
  const fs::path path = folder / name;
  const bool looks_like_path = name.find('/') != std::string_view::npos || lower_case(name).ends_with(".toml");
  if (!looks_like_path && (find_name(name, names_of(presets())) || !is_present(path))) {
    const Preset& preset = find_preset(name);
    Settings settings = parse_toml(preset.toml, preset.name);
    settings["name"].values = {std::string(preset.name)};
    for (auto& entry : settings) entry.second.from_preset = true;
    return {std::move(settings), {}};
  }
  Settings settings = read_file(path);
  name_after_file(path, settings);
  return {std::move(settings), path.parent_path()};
}

void refuse_run_keys(const Settings& system) {
  for (const auto& entry : system) {
    if (key_named(entry.first).scope == Scope::system || entry.first == "format_version") continue;
    throw InputError("{}: belongs in a study file (podsim run FILE), not in a system file", entry.second.origin);
  }
}

/// `origin` says who asked for it, in case it cannot be found.
Settings load_chain(std::string name, fs::path folder, std::string origin) {
  std::vector<Settings> layers;
  while (true) {
    if (std::ssize(layers) == limits::nesting) {
      throw InputError("{}: files extend each other in a circle, or more than {} deep", origin, limits::nesting);
    }
    Source source = at_place(origin, [&] { return read_source(name, folder); });
    const std::optional<Setting> base = take_base(source.settings);
    refuse_run_keys(source.settings);
    layers.push_back(std::move(source.settings));
    if (!base) break;
    if (base->values.size() > 1) throw InputError("{}: a system extends one other, not a list", base->origin);
    name = base->values.front();
    folder = source.folder;
    origin = base->origin;
  }
  Settings system;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    system.erase("description");
    extend(system, *layer);
  }
  return system;
}

/// Commas separate systems, unless they are part of a file's name.
std::vector<std::string> listed_systems(const Setting& setting, const fs::path& folder) {
  std::vector<std::string> names;
  for (const std::string& value : setting.values) {
    if (is_present(folder / value)) {
      names.push_back(value);
      continue;
    }
    for (const std::string_view name : split(value, ",")) names.emplace_back(name);
  }
  return names;
}

}  // namespace

const Preset& find_preset(std::string_view name) {
  return presets()[require_name(name, names_of(presets()), "system")];
}

Settings load_system(std::string_view name_or_path) { return load_chain(std::string(name_or_path), {}, "system"); }

std::vector<Settings> load_study(const std::optional<fs::path>& file, const Settings& flags) {
  Settings study = file ? read_file(*file) : Settings{};
  fs::path folder = file ? file->parent_path() : "";
  if (const auto output = study.find("output"); output != study.end()) {
    output->second.values.front() = folder / output->second.values.front();
  }
  std::optional<Setting> base = take_base(study);
  const bool stands_alone = !base && (study.contains("scale_up.kind") || study.contains("scale_out.kind"));

  if (const auto flag = flags.find("system"); flag != flags.end()) {
    base = flag->second;
    folder.clear();
    study.erase("name");
    if (stands_alone)
      std::erase_if(study, [](const auto& entry) { return key_named(entry.first).scope == Scope::system; });
  }
  std::vector<Settings> systems;
  if (base) {
    for (const std::string& name : listed_systems(*base, folder))
      systems.push_back(load_chain(name, folder, base->origin));
  } else if (stands_alone && file) {
    name_after_file(*file, systems.emplace_back());
  } else {
    throw InputError("no system is named; give --system NAME{} (`podsim systems` lists the presets)",
                     file ? ", or put system = \"NAME\" in the study file" : " or a study file");
  }
  for (Settings& system : systems) {
    extend(system, study);
    extend(system, flags);
  }
  return systems;
}

}  // namespace podsim
