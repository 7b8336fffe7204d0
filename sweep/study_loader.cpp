#include "sweep/study_loader.h"

#include <algorithm>

#include "core/error.h"
#include "core/files/text_file.h"
#include "settings/graphs/graph_file.h"
#include "settings/keys.h"
#include "settings/pod_file.h"
#include "settings/system_files.h"
#include "settings/toml.h"
#include "studies/ocs/ocs_study.h"
#include "workloads/chakra/chakra_trace.h"
#include "workloads/collective/matrix_table.h"
#include "workloads/msccl/msccl_file.h"
#include "workloads/placement_file.h"
#include "workloads/traffic/traffic_table.h"
#include "workloads/training/model_file.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

/// A value of several lines is the table itself. A small table replaces its file's name, so that a stored scenario
/// needs no file. `read(text, name, is_kept)` sets the contents, and returns the text to keep, if any.
template <typename Read>
void read_table(Setting& setting, const fs::path& folder, const Read& read) {
  constexpr std::size_t small = 64U << 10;
  std::string& value = setting.values.front();
  const bool is_inline = value.find('\n') != std::string::npos;
  const fs::path path = folder / value;
  const std::string text = is_inline ? value : read_table_file(path);
  const bool is_kept = !is_inline && (text.size() <= small || !fs::is_regular_file(path));
  std::string kept = read(text, is_inline ? "inline table" : printable(path.string()), is_kept);
  if (!is_inline) value = kept.empty() ? fs::absolute(path).string() : std::move(kept);
}

template <typename Contents>
const Contents& hold(Setting& setting, Contents contents) {
  return *setting.contents.emplace<std::shared_ptr<const Contents>>(
      std::make_shared<const Contents>(std::move(contents)));
}

void read_matrix(Setting& setting, const fs::path& folder) {
  read_table(setting, folder, [&](const std::string& text, const std::string& name, bool is_kept) {
    const Matrix& matrix = hold(setting, parse_matrix(text, name));
    return is_kept ? format_matrix(matrix) : "";
  });
}

/// A Chakra trace, an MSCCL algorithm or a traffic table.
void read_traffic(Setting& setting, const fs::path& folder) {
  std::string& value = setting.values.front();
  if (const auto files =
          value.find('\n') == std::string::npos ? chakra::find_chakra_files(folder / value) : std::nullopt) {
    hold(setting, chakra::read_chakra_trace(*files));
    value = fs::absolute(files->by_rank.front()).string();
    return;
  }
  read_table(setting, folder, [&](const std::string& text, const std::string& name, bool is_kept) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string::npos && lower_case(name).ends_with(".xml"))
      throw InputError("{}: the file is empty", name);
    if (first != std::string::npos && text[first] == '<') {
      hold(setting, msccl::parse_msccl(text, name));
      const bool is_text = std::ranges::all_of(text, [](char letter) {
        return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\r' || letter == '\t';
      });
      return is_kept && is_text ? text + "\n" : "";
    }
    const Traffic& traffic = hold(setting, parse_traffic(text, name));
    return is_kept ? format_traffic(traffic) : "";
  });
}

Settings read_study_file(const fs::path& file, StudyTables& workload) {
  if (!file.has_extension() && !is_present(file)) {
    throw InputError(
        "there is no study file {}; if it is a flag's value, write lists without spaces (8,72) and --twist=false",
        quote(file.string()));
  }
  Settings study = parse_toml(read_text_file(file), printable(file.string()), &workload);
  for (const char* key : {"output", "pod"}) {
    if (const auto path = study.find(key); path != study.end()) {
      path->second.values.front() = file.parent_path() / path->second.values.front();
    }
  }
  read_named_files(study, file.parent_path());
  return study;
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

/// The study's settings on each slice that they name.
std::vector<Settings> load_slices(const Settings& study) {
  const Point point(study);
  for (const char* key : {"system", "extends", "ranks", "ranks_per_domain", "shape", "twist"}) {
    if (point.find(key) != nullptr) {
      throw InputError("{}: the pod file ({}) already decides this; leave it out", point.origin(key),
                       point.origin("pod"));
    }
  }
  const PodFile file = read_pod_file(point.text("pod"), study);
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

std::vector<Settings> load_systems(const std::optional<fs::path>& file, Settings study, const Settings& flags) {
  fs::path folder = file ? file->parent_path() : "";
  std::optional<Setting> base = take_base(study);
  const bool stands_alone =
      !base && (study.contains("scale_up.kind") || study.contains("scale_out.kind") || study.contains("graph"));

  if (const auto flag = flags.find("system"); flag != flags.end()) {
    base = flag->second;
    folder.clear();
    study.erase("name");
    if (stands_alone) {
      std::erase_if(study, [](const auto& entry) { return key_named(entry.first).scope == Scope::system; });
    }
  }
  std::vector<Settings> systems;
  if (base) {
    for (const std::string& name : listed_systems(*base, folder)) {
      systems.push_back(load_system(name, folder, base->origin));
    }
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

}  // namespace

void read_named_files(Settings& settings, const fs::path& folder) {
  if (settings.contains("graph")) read_graph(settings["graph"], folder);
  if (settings.contains("model")) read_model(settings["model"], folder);
  if (settings.contains("placement")) resolve_placement(settings["placement"], folder);
  if (settings.contains("traffic")) read_traffic(settings["traffic"], folder);
  if (settings.contains("matrix")) read_matrix(settings["matrix"], folder);
}

Study load_study(const std::optional<fs::path>& file, Settings flags) {
  read_named_files(flags, {});
  Study study;
  Settings settings = file ? read_study_file(*file, study.workload) : Settings{};
  // A flag that names what to run on replaces the file's choice, of either kind.
  if (flags.contains("pod")) take_base(settings);
  if (flags.contains("system")) {
    std::erase_if(settings, [](const auto& entry) { return entry.first == "pod" || entry.first == "slice"; });
  }

  Settings all = settings;
  overlay(all, flags);
  if (all.contains("slice") && !all.contains("pod")) throw InputError("{}: needs --pod FILE too", all["slice"].origin);
  study.systems = all.contains("pod") ? load_slices(all) : load_systems(file, std::move(settings), flags);
  return study;
}

}  // namespace podsim
