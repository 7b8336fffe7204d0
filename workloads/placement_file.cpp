#include "workloads/placement_file.h"

#include <algorithm>
#include <map>
#include <optional>

#include "core/error.h"
#include "core/files/csv.h"
#include "core/files/text_file.h"
#include "core/names.h"
#include "core/quantity.h"
#include "workloads/placement.h"

namespace podsim {
namespace {

struct PlacementLine {
  std::size_t number = 0;
  Cells cells;
};

/// Returns the cells of each line that has any. A comment runs from # to the end of its line.
std::vector<PlacementLine> placement_lines(std::string_view file, const std::string& name) {
  std::string text;
  char separator = ' ';
  for (std::string_view rest = file; !rest.empty(); text += '\n') {
    const std::string_view whole = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
    const std::string_view line = whole.substr(0, whole.find('#'));
    text += line;
    // The last line with a number decides, since it cannot be a title.
    if (line.find_first_of("0123456789") == std::string_view::npos) continue;
    const std::size_t found = line.find_first_of(",;\t|");
    separator = found == std::string_view::npos ? ' ' : line[found];
  }
  std::vector<PlacementLine> lines;
  for_each_row(text, {separator}, name, [&](std::size_t number, Cells cells) {
    if (separator == ' ') std::erase(cells, "");
    lines.push_back({number, std::move(cells)});
  });
  return lines;
}

/// Returns whether a cell is meant as a rank or a chip, such as "3", "-1" or "chip3", rather than as a host's name or
/// address.
bool is_numeric(const std::string& cell) {
  const std::size_t start = lower_case(cell).starts_with("chip") ? 4 : 0;
  return cell.find_first_of("-0123456789", start) == start && std::ranges::count(cell, '.') < 2;
}

/// Returns whether a line is a title or a header. pandas heads a Series with ",0".
bool is_heading(const Cells& cells) {
  const auto words =
      std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty() && !is_numeric(cell); });
  const bool starts_with_word = cells.front().find_first_of("0123456789") == std::string::npos;
  return std::ranges::none_of(cells, is_numeric) || (starts_with_word && words > 1) || cells == Cells{"", "0"};
}

struct PlacementColumns {
  std::size_t chip = 0;
  std::optional<std::size_t> rank;  // without it, the lines are in the order of the ranks
};

/// Returns a header's cells in lower-case letters alone, each above its cell of `row`.
Cells column_names(Cells header, const Cells& row) {
  for (std::string& cell : header) {
    cell = lower_case(cell);
    std::erase_if(cell, [](char letter) { return letter < 'a' || letter > 'z'; });
  }
  while (!header.empty() && header.back().empty()) header.pop_back();
  // A printed DataFrame has no name above its index.
  if (header.size() > 1 && header.size() + 1 == row.size() && row.front() == "0" && is_numeric(row.back()) &&
      !header.front().empty())
    header.insert(header.begin(), "");
  return header;
}

/// Returns the columns that a header names, or nothing if the line is only a title. `row` is the first line of values.
std::optional<PlacementColumns> named_columns(Cells header, const Cells& row) {
  header = column_names(std::move(header), row);
  const auto find = [&](const Names& names) -> std::optional<std::size_t> {
    for (const std::string_view name : names) {
      if (const auto found = std::ranges::find(header, name); found != header.end()) return found - header.begin();
    }
    return std::nullopt;
  };
  auto rank = find(
      {"rank", "ranks", "rankid", "rankindex", "globalrank", "worldrank", "mpirank", "task", "process", "slurmprocid"});
  auto chip = find({"chip", "chips", "chipid", "chipindex", "gpu", "gpuid", "device", "deviceid", "npu"});
  if (header.size() > row.size() && (header.size() > 2 || !rank || !chip)) return std::nullopt;
  if (header.size() == 2) {
    if (!rank && header[1].find("rank") != std::string::npos) rank = 1;
    if (rank && !chip) chip = 1 - *rank;
    if (chip && !rank && is_numeric(row[1 - *chip])) rank = 1 - *chip;
  }
  if (!chip) return std::nullopt;
  if (!rank && header.front().empty() && is_numeric(row.front())) rank = 0;  // pandas' index
  return PlacementColumns{*chip, rank};
}

/// Returns the columns of a file without a header, which are those with numbers.
PlacementColumns numeric_columns(const Cells& row) {
  std::vector<std::size_t> numeric;
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (is_numeric(row[index])) numeric.push_back(index);
  }
  if (numeric.size() > 2) {
    throw InputError(
        "has {} numbers; write one chip, or a rank and its chip, or name the columns rank and chip in a header",
        numeric.size());
  }
  return numeric.size() == 2 ? PlacementColumns{numeric[1], numeric[0]} : PlacementColumns{numeric.at(0)};
}

/// Returns whether a heading has a cell that is just "rank" or "chip", so that the next line with a number has values.
bool names_a_column(const Cells& heading) {
  return std::ranges::any_of(heading,
                             [](const std::string& cell) { return find_name(cell, {"rank", "chip"}).has_value(); });
}

std::uint64_t number_in(const Cells& cells, std::size_t column, std::string_view what) {
  if (column >= cells.size() || cells[column].empty())
    throw InputError("the {} is empty; give every rank its chip", what);
  const std::string& cell = cells[column];
  return parse_count(lower_case(cell).starts_with("chip") ? cell.substr(4) : cell);
}

/// Returns whether the file begins with a comment that names its columns as chip and then rank, as numpy writes one.
bool comment_puts_chip_first(std::string_view text) {
  std::string line = lower_case(text.substr(0, text.find('\n')));
  std::erase_if(line, [](char letter) { return letter != '#' && (letter < 'a' || letter > 'z'); });
  return line == "#chiprank" || line == "#gpurank";
}

/// Returns whether a file that lists the chips 0, 1, 2 ... without ranks may well have meant another column.
bool may_be_misread(const Cells& row, const PlacementColumns& columns, bool is_named) {
  if (columns.rank) return false;
  return is_named ? std::ranges::count_if(row, is_numeric) > 1 : columns.chip == 0 && row.size() > 1;
}

[[noreturn]] void refuse_packed(const std::string& place, const Cells& row) {
  if (row.back().empty()) throw InputError("{}: the chip is empty; give every rank its chip", place);
  throw InputError(
      "{}: would leave every rank on the chip of its own number, which other columns may contradict; name "
      "the columns rank and chip in a header, and give each chip as a number",
      place);
}

std::map<std::uint64_t, std::uint64_t> chips_by_rank(std::span<const PlacementLine> body,
                                                     const PlacementColumns& columns, bool is_named,
                                                     const std::string& name) {
  std::map<std::uint64_t, std::uint64_t> chips;
  for (const PlacementLine& line : body) {
    at_place(fmt::format("{}:{}", name, line.number), [&] {
      const std::uint64_t rank = columns.rank ? number_in(line.cells, *columns.rank, "rank") : chips.size();
      if (!chips.emplace(rank, number_in(line.cells, columns.chip, "chip")).second)
        throw InputError("rank {} is listed twice", rank);
      if (!is_named && std::ranges::count_if(line.cells, is_numeric) > (columns.rank ? 2 : 1))
        throw InputError("has more numbers than line {}; write every line alike", body.front().number);
    });
  }
  for (std::uint64_t rank = 0; rank < chips.size(); ++rank) {
    if (!chips.contains(rank)) throw InputError("{}: must list every rank from 0 on, but lacks rank {}", name, rank);
  }
  return chips;
}

std::string read_chips(const std::filesystem::path& path) {
  const std::string name = printable(path.string());
  const auto place = [&](const PlacementLine& line) { return fmt::format("{}:{}", name, line.number); };
  const std::string text = read_table_file(path);
  const std::vector<PlacementLine> lines = placement_lines(text, name);
  auto body = lines.begin();
  for (bool after_header = false; body != lines.end() && is_heading(body->cells); ++body) {
    if (after_header && std::ranges::any_of(body->cells, is_numeric)) break;
    after_header = names_a_column(body->cells);
  }
  if (body == lines.end()) throw InputError("{}: must list every rank from 0 on, but has no line with a chip", name);
  const auto named = body == lines.begin() ? std::nullopt : named_columns(body[-1].cells, body->cells);
  PlacementColumns columns = named ? *named : at_place(place(*body), [&] { return numeric_columns(body->cells); });
  if (!named && columns.rank && comment_puts_chip_first(text)) std::swap(columns.chip, *columns.rank);

  if (!named && body != lines.begin() && body[-1].cells.size() == body->cells.size() &&
      find_name(body[-1].cells[columns.chip], {"rank"}))
    throw InputError("{}: has a column rank, but no column chip; give every rank its chip", place(body[-1]));

  const auto chips = chips_by_rank({body, lines.end()}, columns, named.has_value(), name);
  const bool is_packed = std::ranges::all_of(chips, [](const auto& entry) { return entry.first == entry.second; });
  if (is_packed && may_be_misread(body->cells, columns, named.has_value())) refuse_packed(place(*body), body->cells);
  std::string listed(listed_placement);
  for (const auto& entry : chips) listed += fmt::format(" {}", entry.second);
  return listed;
}

}  // namespace

void resolve_placement(Setting& placement, const std::filesystem::path& folder) {
  const Names words{"packed", "random", "random-domains"};
  std::vector<std::string> resolved;
  for (const std::string& list : placement.values) {
    for (const std::string_view value : is_present(folder / list) ? Names{list} : split(list, ",")) {
      const bool is_file = value.find_first_of("./") != std::string_view::npos ||
                           (!find_name(value, words) && is_present(folder / value));
      resolved.push_back(at_place(placement.origin, [&] {
        if (value.starts_with(listed_placement)) return std::string(value);
        return is_file ? read_chips(folder / value)
                       : std::string(words[require_name(value, words, "placement or file")]);
      }));
    }
  }
  placement.values = std::move(resolved);
}

}  // namespace podsim
