#include "podsim/podsim.h"

#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "settings/values.h"
#include "sweep/cheapest.h"
#include "sweep/session/session.h"
#include "sweep/study_loader.h"
#include "workloads/registry.h"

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
    const Key& key = all_keys().require(entry.first);
    if (!settings.emplace(key.name, make_setting(key, {entry.second}, std::string(key.name))).second) {
      throw InputError("{} is given twice; to sweep it, separate the values with commas", key.name);
    }
  }
  return settings;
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
    Study loaded = load_study_text(study, read_key_values(overrides));
    refuse_mix(loaded);
    refuse_phases(loaded);

    auto data = std::make_shared<Results::Data>();
    const SessionOptions options{.warn = [&](const std::string& message) { data->warnings.push_back(message); }};
    if (const Point point(loaded.systems.front()); point.has("output"))
      options.warn(point.origin("output") + " has no effect, since the library writes no files");
    for (Settings& system : loaded.systems) {
      for (const char* key : {"output", "detail", "no_detail", "explain"}) system.erase(key);
    }
    Session session(std::move(loaded.systems), options);
    data->table = session.run().rows;
    if (const Point& point = session.first_point(); point.has("cheapest_within")) {
      const CheapestRows cheapest = cheapest_within(data->table, point.number("cheapest_within"));
      if (!cheapest.rows.empty()) data->table = only_rows(data->table, cheapest.rows);
    }
    return Results(std::move(data));
  });
}

}  // namespace v1
}  // namespace podsim
