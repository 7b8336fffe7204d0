#include "podsim/podsim.h"

#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "settings/system_files.h"
#include "settings/toml.h"
#include "settings/values.h"
#include "sweep/run.h"
#include "sweep/study_loader.h"

namespace podsim {
inline namespace v1 {
namespace {

/// Only Error is part of the interface, so the internal errors must not cross it.
template <typename Action>
auto with_public_errors(const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const RunError& error) {
    throw Error(error.what());
  }
}

Settings read_key_values(const KeyValues& written) {
  Settings settings;
  for (const auto& entry : written) {
    const Key& key = find_key(entry.first);
    if (!settings.emplace(key.name, make_setting(key, {entry.second}, std::string(key.name))).second) {
      throw InputError("{} is given twice; to sweep it, separate the values with commas", key.name);
    }
  }
  return settings;
}

/// The loader takes text only from a file, so the study goes in as flags, which know `extends` as `system`.
Settings as_flags(Settings settings) {
  if (auto base = take_base(settings)) settings["system"] = std::move(*base);
  return settings;
}

std::vector<Settings> systems_of(Settings study) {
  if (study.contains("system") || study.contains("pod")) return load_study(std::nullopt, std::move(study)).systems;
  if (!study.contains("scale_up.kind") && !study.contains("scale_out.kind")) {
    throw InputError("no system is named; set the key system to a preset or a system file");
  }
  // The study is a whole system, as a stored scenario is.
  read_named_files(study, {});
  study.try_emplace("name", Setting{{"system"}, "name"});
  return {std::move(study)};
}

const Cell& cell_of(const Table& table, std::size_t row, std::string_view column) {
  return with_public_errors([&]() -> std::reference_wrapper<const Cell> {
    if (row >= table.rows()) throw InputError("there is no row {}; there are {}, numbered from 0", row, table.rows());
    const Column* found = table.find(column);
    if (found == nullptr) found = &table.columns()[require_name(column, names_of(table.columns()), "column")];
    return found->cells[row];
  });
}

}  // namespace

struct Results::Data {
  Table table;
  std::vector<std::string> warnings;
};

Results::Results(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

std::size_t Results::size() const { return data_->table.rows(); }

std::vector<std::string> Results::columns() const {
  const Names names = names_of(data_->table.columns());
  return {names.begin(), names.end()};
}

double Results::number(std::size_t row, std::string_view column) const {
  const Cell& cell = cell_of(data_->table, row, column);
  if (std::holds_alternative<std::string>(cell)) {
    throw Error(fmt::format("the column {} holds text; read it with text()", quote(column)));
  }
  return to_number(cell);
}

std::string Results::text(std::size_t row, std::string_view column) const {
  return to_text(cell_of(data_->table, row, column));
}

const std::vector<std::string>& Results::warnings() const { return data_->warnings; }

Results run(const KeyValues& settings) { return run_toml("", settings); }

Results run_toml(std::string_view study, const KeyValues& overrides) {
  return with_public_errors([&] {
    Settings settings = as_flags(parse_toml(study, "study"));
    extend(settings, as_flags(read_key_values(overrides)));
    const Sweep sweep(systems_of(std::move(settings)));
    const Point point = sweep.point(0);

    auto data = std::make_shared<Results::Data>();
    RunOptions options;
    options.warn = [&](const std::string& message) { data->warnings.push_back(message); };
    if (point.has("threads")) options.threads = static_cast<int>(point.count("threads"));
    if (point.has("output")) options.warn(point.origin("output") + " has no effect, since the library writes no files");
    data->table = run_sweep(sweep, options);
    return Results(std::move(data));
  });
}

}  // namespace v1
}  // namespace podsim
