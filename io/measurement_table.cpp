#include "io/measurement_table.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/quantity.h"
#include "study/values.h"

namespace podsim {
namespace {

using Cells = std::vector<std::string>;
constexpr std::size_t npos = std::string_view::npos;

/// Takes one record off the front of `text`. A cell in quotes may hold the separator, line ends and doubled quotes.
Cells take_record(std::string_view& text, char separator) {
  Cells cells(1);
  bool quoted = false;
  while (!text.empty()) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '"' && quoted && text.starts_with('"')) {
      cells.back() += letter;
      text.remove_prefix(1);
    } else if (letter == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (letter == '\n' && !quoted) {
      break;
    } else if (letter == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  if (quoted) cells.clear();
  for (std::string& cell : cells) {
    for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
      for (std::size_t at = cell.find(no_break_space); at != npos; at = cell.find(no_break_space, at)) {
        cell.replace(at, no_break_space.size(), " ");
      }
    }
    // A spreadsheet needs an apostrophe to keep "--ranks 8" from being a formula.
    cell = std::string(trim(std::string_view(cell).substr(cell.starts_with('\'') ? 1 : 0)));
  }
  return cells;
}

struct Header {
  char separator = ',';
  Cells columns;  // in lower case, letters and digits only
  std::size_t end = 0;

  std::size_t find(std::string_view name) const { return std::ranges::find(columns, name) - columns.begin(); }
  bool has(std::string_view name) const { return find(name) < columns.size(); }
};

std::optional<Header> find_header(std::string_view text) {
  constexpr int most_title_lines = 30;
  std::size_t start = 0;
  for (int line = 0; line <= most_title_lines && start < text.size(); ++line) {
    const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
    for (const char separator : {',', ';', '\t', '|'}) {
      std::string_view rest = text.substr(start, end - start);
      Header header{separator, take_record(rest, separator), end};
      for (std::string& column : header.columns) {
        column = lower_case(column);
        std::erase_if(column, [](unsigned char letter) { return std::isalnum(letter) == 0; });
      }
      if (header.has("sizebytes") && header.columns.size() > 1) return header;
    }
    start = end;
  }
  return std::nullopt;
}

/// Whether a mark has one to three digits before it, and three after each time it appears.
bool groups_thousands(std::string_view number, char mark) {
  const auto groups = split(number, std::string_view(&mark, 1));
  const auto is_group = [](std::string_view group) {
    return std::min(group.find_first_not_of("0123456789"), group.size()) == 3;
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         groups[0].find_first_not_of("0123456789") == npos && std::all_of(groups.begin() + 1, groups.end(), is_group);
}

/// Without thousands separators, and with a decimal point. `decimal` is the table's mark, or 0 if it is unknown.
std::string plain_number(std::string number, char decimal) {
  for (const char mark : {' ', '\'', ',', '.'}) {
    if (mark == decimal || !groups_thousands(number, mark)) continue;
    if (decimal == 0 && mark == '.') continue;
    if (decimal == 0 && mark == ',') {
      throw InputError("{} is ambiguous; write it without a thousands separator, or with a decimal point",
                       quote(number));
    }
    std::erase(number, mark);
  }
  if (decimal != '.') std::ranges::replace(number, ',', '.');
  return number;
}

struct Record {
  std::size_t line;
  Cells cells;
};

class TableReader {
 public:
  TableReader(std::string_view text, std::string_view source) : header_(find_header(text).value()), source_(source) {
    const std::size_t header_line = std::ranges::count(text.substr(0, header_.end - 1), '\n') + 1;
    at_place(place(header_line), [&] { check_header(); });
    read_records(text.substr(header_.end), header_line + 1);
    if (records_.empty()) throw InputError("{}: no data rows follow the header", place(header_line));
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

  void read_records(std::string_view text, std::size_t line) {
    const auto is_empty = [](const std::string& text_of_cell) { return text_of_cell.empty(); };
    while (!text.empty()) {
      const std::string_view before = text;
      const bool is_comment = text.starts_with('#');
      Record record{line, take_record(text, header_.separator)};
      line += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
      const Cells& cells = record.cells;
      if (cells.empty()) throw InputError("{}: a quote is opened and never closed", place(record.line));
      if (is_comment || std::ranges::all_of(cells, is_empty)) continue;
      const std::size_t columns = std::min(cells.size(), header_.columns.size());
      if (!std::all_of(cells.begin() + columns, cells.end(), is_empty)) {
        throw InputError("{}: has {} cells for {} columns; put quotes round a cell that holds {}", place(record.line),
                         cells.size(), columns, quote(std::string(1, header_.separator)));
      }
      records_.push_back(std::move(record));
    }
  }

  std::string cell(const Record& record, std::string_view column) const {
    return header_.has(column) && header_.find(column) < record.cells.size() ? record.cells[header_.find(column)] : "";
  }

  /// From the first time that can be read only one way.
  char decimal_mark() const {
    for (const Record& record : records_) {
      const std::string time = cell(record, time_column_);
      const std::size_t last = time.find_last_of(".,");
      if (last != npos && !groups_thousands(time, time[last])) return time[last];
    }
    return 0;
  }

  Measurement measurement_of(const Record& record) const {
    std::string size = cell(record, "sizebytes");
    // Bytes are whole, so a mark before three digits can only group them.
    const bool has_unit = !size.empty() && std::isalpha(static_cast<unsigned char>(size.back())) != 0;
    const char size_decimal = has_unit ? decimal_ : groups_thousands(size, ',') ? '.' : ',';
    const Measurement point{
        at_place("size_bytes", [&] { return parse_bytes(plain_number(std::move(size), size_decimal)); }),
        unit_s_ * at_place("time", [&] { return parse_number(plain_number(cell(record, time_column_), decimal_)); })};
    if (point.time_s == 0) throw InputError("the time is 0; a measurement must be above it");
    return point;
  }

  Header header_;
  std::string_view source_;
  std::string_view time_column_;
  double unit_s_ = 0;
  char decimal_ = 0;
  std::vector<Record> records_;
};

}  // namespace

bool is_measurement_table(std::string_view text) { return find_header(text).has_value(); }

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
    const Key& key = find_key(flag.substr(0, end));
    if (key.scope > Scope::row || key.name == "size" || key.name == "engine") {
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
