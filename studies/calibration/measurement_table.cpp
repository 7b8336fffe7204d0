#include "studies/calibration/measurement_table.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/files/csv.h"
#include "core/quantity.h"
#include "settings/values.h"
#include "workloads/collective/call_keys.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

std::optional<CsvHeader> find_measurement_header(std::string_view text) {
  return find_header(text,
                     [](const CsvHeader& header) { return header.has("sizebytes") && header.columns.size() > 1; });
}

struct Record {
  std::size_t line;
  Cells cells;
};

class TableReader {
 public:
  TableReader(std::string_view text, std::string_view source)
      : header_(find_measurement_header(text).value()), source_(source) {
    at_place(place(header_.line), [&] { check_header(); });
    for_each_row(text, header_, source,
                 [&](std::size_t line, const Cells& cells) { records_.push_back({line, cells}); });
    if (records_.empty()) throw InputError("{}: no data rows follow the header", place(header_.line));
    decimal_ = decimal_mark();
  }

  std::vector<TableSeries> read() const {
    std::vector<TableSeries> all;
    std::map<std::array<std::string, 4>, std::size_t> known;
    for (const Record& record : records_) {
      std::string flags = cell(record, "flags");
      if (!cell(record, "ranks").empty()) flags += " --ranks " + cell(record, "ranks");
      const std::array what{cell(record, "series"), cell(record, "system"), flags, cell(record, "collective")};
      const std::size_t index = known.try_emplace(what, all.size()).first->second;
      if (index == all.size()) all.push_back({record.line, what[0], what[1], what[2], what[3]});
      all[index].points.push_back(at_place(place(record.line), [&] { return measurement_of(record); }));
    }
    return all;
  }

 private:
  std::string place(std::size_t line) const { return fmt::format("{}:{}", source_, line); }

  void check_header() {
    for (const auto& unit : {std::pair{"times", 1.0}, std::pair{"timems", 1e-3}, std::pair{"timeus", 1e-6}}) {
      if (!header_.has(unit.first)) continue;
      time_column_ = unit.first;
      unit_s_ = unit.second;
    }
    if (time_column_.empty()) throw InputError("the table needs a column time_us, time_ms or time_s");
    for (const std::string_view name : Names{"series", "system", "flags", "collective", "sizebytes", time_column_}) {
      if (std::ranges::count(header_.columns, name) > 1) {
        throw InputError("the column {} appears twice; keep one", quote(name));
      }
    }
  }

  std::string cell(const Record& record, std::string_view column) const {
    return header_.has(column) ? record.cells[header_.find(column)] : "";
  }

  /// From the first time that can be read only one way.
  char decimal_mark() const {
    for (const Record& record : records_) {
      if (const char mark = decimal_mark_of(cell(record, time_column_)); mark != 0) return mark;
    }
    return 0;
  }

  Measurement measurement_of(const Record& record) const {
    const Measurement point{
        at_place("size_bytes", [&] { return parse_size_cell(cell(record, "sizebytes"), decimal_); }),
        unit_s_ * at_place("time", [&] { return parse_number(plain_number(cell(record, time_column_), decimal_)); })};
    if (point.time_s == 0) throw InputError("the time is 0; a measurement must be above it");
    return point;
  }

  CsvHeader header_;
  std::string_view source_;
  std::string_view time_column_;
  double unit_s_ = 0;
  char decimal_ = 0;
  std::vector<Record> records_;
};

/// A row is one collective, of the size in its own column, on the flow engine. It names no file.
bool may_be_in_flags(const Key& key) {
  if (key.scope != Scope::row) return key.scope < Scope::row;
  const bool is_of_a_call = find_name(key.name, call_keys()) || find_name(key.name, keys_of_every_row());
  return is_of_a_call && !find_name(key.name, {"size", "engine", "matrix"});
}

}  // namespace

bool is_measurement_table(std::string_view text) { return find_measurement_header(text).has_value(); }

std::vector<TableSeries> read_measurement_table(std::string_view text, std::string_view source) {
  return TableReader(text, source).read();
}

Settings read_flags_cell(std::string_view cell) {
  const std::string spaced = fmt::format(" {}", cell);
  const auto flags = split(spaced, " --");
  if (!flags.front().empty()) throw InputError("{} is not a flag, such as --ranks 8", quote(flags.front()));
  Settings settings;
  for (std::size_t index = 1; index < flags.size(); ++index) {
    const std::string_view flag = trim(flags[index].substr(flags[index].starts_with("set ") ? 4 : 0));
    const std::size_t end = std::min(flag.find_first_of(" ="), flag.size());
    const Key& key = all_keys().require(flag.substr(0, end));
    if (!may_be_in_flags(key)) {
      throw InputError("--{} cannot be among a row's flags, which say what ran and on how many ranks", key.name);
    }
    std::string value(end == flag.size() && key.type == ValueType::flag ? "true" : flag.substr(end));
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '\'' || letter == '='; });
    const std::string origin = fmt::format("--{}", flags[index].substr(0, flags[index].find_first_of(" =")));
    if (!settings.emplace(key.name, make_setting(key, {std::string(trim(value))}, origin)).second) {
      throw InputError("{} is given twice", key.name);
    }
  }
  return settings;
}

}  // namespace podsim
