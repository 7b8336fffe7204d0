#include "sweep/study_loader.h"

#include <algorithm>

#include "core/error.h"
#include "core/files/foreign_formats.h"
#include "core/files/text_file.h"
#include "settings/network_profiles.h"
#include "settings/pod.h"
#include "settings/pod_file.h"
#include "settings/system_files.h"
#include "settings/toml.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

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

/// Returns the study's settings on each slice of the pod that they name.
std::vector<Settings> load_slices(const Settings& study) {
  const Point point(study);
  for (const char* key : {"system", "extends", "ranks", "ranks_per_domain", "shape", "twist", "slurm_topology", "nodes",
                          "chips_per_node", "fabric_chips"}) {
    if (point.find(key) != nullptr) {
      throw InputError("{}: the pod file ({}) already decides this; leave it out", point.origin(key),
                       point.origin("pod"));
    }
  }
  const PodFile file = read_pod_file(point.text("pod"), study, all_keys());
  std::vector<std::string> names;
  for (const std::string& list : point.list("slice")) {
    for (const std::string_view name : split(list, ",")) names.emplace_back(name);
  }
  if (names.empty()) {
    for (const Slice& slice : file.state.slices) names.push_back(slice.name);
    if (names.size() != 1) {
      throw InputError(
          "{}: {}", point.origin("pod"),
          names.empty() ? "the pod has no slices" : "say which slice, with --slice " + list_choices(names));
    }
  }
  const CubePod pod = read_cube_pod(Point(file.system));
  std::vector<Settings> slices;
  for (const std::string& name : names) {
    const Slice& slice = *at_place(point.origin("slice"), [&] { return &file.state.slice(name); });
    Settings own = slice_settings(pod, file.state, slice);
    if (const Setting* more = point.find("faults")) {
      std::ranges::copy(more->values, std::back_inserter(own["faults"].values));
      own["faults"].origin = more->origin;
    }
    overlay(slices.emplace_back(file.system), own);
  }
  return slices;
}

bool describes_a_system(const Settings& settings) {
  return settings.contains("scale_up.kind") || settings.contains("scale_out.kind") || settings.contains("graph");
}

/// Moves `network` to the layer whose other keys override its profile. That is the study, unless the study is itself
/// the system and the network is given as a flag. The C++ library's overrides arrive in the study, marked as flags.
void place_network(Settings& study, Settings& flags, bool study_is_the_system) {
  if (study_is_the_system) {
    if (!study.contains("network") || study["network"].source != Source::flag) return;
    std::ranges::copy_if(study, std::inserter(flags, flags.end()),
                         [](const auto& entry) { return entry.second.source == Source::flag; });
    study.erase("network");
  } else if (auto network = flags.extract("network")) {
    study["network"] = std::move(network.mapped());
  }
}

/// `own_system` is what a study that describes its own system is named after. `hint` says how to name a system.
std::vector<Settings> load_systems(Settings study, Settings flags, const fs::path& own_system, std::string_view hint) {
  fs::path folder = own_system.parent_path();
  std::optional<Setting> base = take_base(study);
  const bool stands_alone = !base && describes_a_system(study);
  if (const auto flag = flags.find("system"); flag != flags.end()) {
    base = flag->second;
    folder.clear();
    study.erase("name");
    if (stands_alone) std::erase_if(study, [](const auto& entry) { return is_system_key(entry.first); });
  }

  std::vector<Settings> systems;
  if (base) {
    for (const std::string& name : listed_systems(*base, folder))
      systems.push_back(load_system(name, folder, base->origin, all_keys()));
  } else if (stands_alone) {
    name_after_file(own_system, systems.emplace_back());
  } else {
    throw InputError("no system is named; {}", hint);
  }
  place_network(study, flags, !base);
  for (Settings& system : systems) {
    extend_system(system, study);
    extend_system(system, flags);
  }
  return systems;
}

/// Returns the study on each system or slice that it names. Its files must have been read.
std::vector<Settings> load_targets(Settings study, const Settings& flags, const fs::path& file, std::string_view hint) {
  // A flag that names what to run on replaces the file's choice, of either kind.
  if (flags.contains("pod")) take_base(study);
  if (flags.contains("system"))
    std::erase_if(study, [](const auto& entry) { return entry.first == "pod" || entry.first == "slice"; });
  Settings all = study;
  overlay(all, flags);
  if (all.contains("slice") && !all.contains("pod")) throw InputError("{}: needs --pod FILE too", all["slice"].origin);
  return all.contains("pod") ? load_slices(all) : load_systems(std::move(study), flags, file, hint);
}

/// Returns the study on each target, with each network that it lists. Networks vary faster than targets.
std::vector<Settings> load_on_networks(Settings study, Settings flags, const fs::path& file, std::string_view hint) {
  Settings& layer = flags.contains("network") ? flags : study;
  if (!layer.contains("network")) return load_targets(std::move(study), flags, file, hint);
  if (&layer == &flags && study.contains("network") && study["network"].values.size() > 1) study.erase("network");
  const std::vector<std::string> names = layer["network"].values;
  std::vector<Settings> all;
  for (std::size_t network = 0; network < names.size(); ++network) {
    layer["network"].values = {names[network]};
    std::vector<Settings> targets = load_targets(study, flags, file, hint);
    all.resize(targets.size() * names.size());
    for (std::size_t target = 0; target < targets.size(); ++target)
      all[target * names.size() + network] = std::move(targets[target]);
  }
  return all;
}

Settings read_study_file(const fs::path& file, OcsTables& ocs_tables) {
  if (!file.has_extension() && !is_present(file)) {
    throw InputError(
        "there is no study file {}; if it is a flag's value, write lists without spaces (8,72) and --twist=false",
        quote(file.string()));
  }
  const std::string text = read_text_file(file);
  const std::string name = printable(file.string());
  Settings study = naming_foreign_format(text, name, "a study file is TOML",
                                         [&] { return parse_toml(text, name, all_keys(), &ocs_tables); });
  for (const char* key : {"output", "pod"}) {
    if (const auto path = study.find(key); path != study.end())
      path->second.values.front() = file.parent_path() / path->second.values.front();
  }
  read_named_files(study, file.parent_path());
  return study;
}

void mark_as_flags(Settings& settings) {
  for (auto& setting : settings) setting.second.source = Source::flag;
}

}  // namespace

Study load_study(const std::optional<fs::path>& file, Settings flags) {
  mark_as_flags(flags);
  read_named_files(flags, {});
  Study study;
  Settings settings = file ? read_study_file(*file, study.ocs_tables) : Settings{};
  const std::string hint = fmt::format("give --system NAME{} (`podsim systems` lists the presets)",
                                       file ? ", or put system = \"NAME\" in the study file" : " or a study file");
  study.systems = load_on_networks(std::move(settings), std::move(flags), file.value_or(""), hint);
  return study;
}

Study load_study_text(std::string_view text, Settings overrides) {
  mark_as_flags(overrides);
  Study study;
  Settings settings = parse_toml(text, "study", all_keys(), &study.ocs_tables);
  for (Settings* layer : {&settings, &overrides}) {
    if (auto base = take_base(*layer)) (*layer)["system"] = std::move(*base);  // so that either name overrides either
  }
  extend(settings, overrides);
  read_named_files(settings, {});
  study.systems = load_on_networks(std::move(settings), {}, "", "set the key system to a preset or a system file");
  return study;
}

void refuse_mix(const Study& study) {
  const std::vector<Entry>& mix = study.ocs_tables.mix;
  if (!mix.empty())
    throw InputError("{}: [[mix]] is for `podsim ocs search`; in a job, write [[phase.mix]]", mix.front().origin);
}

void refuse_phases(const Study& study) {
  const std::vector<JobPhase>& phases = study.ocs_tables.phases;
  if (!phases.empty()) throw InputError("{}: [[phase]] is for `podsim ocs schedule`", phases.front().own.origin);
}

}  // namespace podsim
