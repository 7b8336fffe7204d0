#include "workloads/traffic/traffic_table.h"

#include <array>
#include <cctype>

#include "core/error.h"
#include "core/files/csv.h"
#include "core/files/foreign_formats.h"
#include "core/files/size_unit.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

struct Columns {
  std::optional<CsvColumn> from;
  std::optional<CsvColumn> to;
  std::optional<CsvColumn> size;
  std::optional<CsvColumn> start;

  explicit Columns(const CsvHeader& header)
      : from(find_column(header, {"src", "source", "from"}, {"rank"})),
        to(find_column(header, {"dst", "dest", "destination", "to"}, {"rank"})),
        size(find_column(header, {"bytes", "size"}, {"bytes", "b"})),
        start(find_column(header, {"start", "starttime"}, {"s", "ms", "us", "ns"})) {}
};

CsvHeader read_header(std::string_view text, const std::string& name) {
  const auto header = at_place(name, [&] {
    return find_header(text, [](const CsvHeader& line) {
      const Columns columns(line);
      return (columns.from ? 1 : 0) + (columns.to ? 1 : 0) + (columns.size ? 1 : 0) >= 2;
    });
  });
  if (!header) {
    constexpr std::string_view expected =
        "`podsim replay` reads Chakra traces, MSCCL's XML, and traffic tables in CSV, which begin with src,dst,bytes "
        "or src,dst,bytes,start_s";
    refuse_foreign_format(text, name, expected);
    throw InputError("{}: has no header; {}", name, expected);
  }
  const Columns columns(*header);
  if (!columns.from || !columns.to || !columns.size) {
    throw InputError("{}:{}: the column {} is missing", name, header->line,
                     !columns.from ? "src"
                     : !columns.to ? "dst"
                                   : "bytes (a size may have its unit in the cell, as 4 MiB)");
  }
  // Other columns are notes, unless one looks as if it should change the traffic.
  for (const std::string& column : header->columns) {
    const auto mentions = [&](std::string_view word) { return column.find(word) != std::string::npos; };
    if (mentions("unit"))
      throw InputError("{}:{}: the column {} is not read; put each unit in its number's cell, as 4 MiB", name,
                       header->line, quote(column));
    if (!columns.start && (std::ranges::any_of(Names{"time", "start", "begin", "delay", "offset"}, mentions) ||
                           nearest_name(column, {"start_s"}))) {
      throw InputError("{}:{}: if the column {} says when each transfer starts, name it start_s; if not, leave it out",
                       name, header->line, quote(column));
    }
  }
  return *header;
}

/// Returns the bytes in the unit of sizes that have none: that of a title, unless the column's own name says bytes.
double unit_of_sizes(std::string_view text, const CsvHeader& header, const Columns& columns) {
  if (header.columns[columns.size.value().index] != "size") return 1;
  const Names lines = split(text.substr(0, header.end), "\n");
  for (const std::string_view title : std::span(lines).first(std::min(lines.size(), header.line - 1))) {
    if (const double unit = size_unit_in(title); unit > 0) return unit;
  }
  return 1;
}

Bytes parse_size(const std::string& cell, double unit, char decimal) {
  if (unit == 1 || std::isalpha(static_cast<unsigned char>(cell.back())) != 0) return parse_size_cell(cell, decimal);
  return parse_bytes(fmt::format("{:.0f}", parse_number(plain_number(cell, decimal)) * unit));
}

std::uint32_t parse_rank(const std::string& cell, char decimal) {
  const std::uint64_t rank = parse_count(plain_whole_number(cell, decimal));
  if (rank >= limits::ranks)
    throw InputError("{} is past the limit of {} ranks", quote(cell), format_count(limits::ranks));
  return static_cast<std::uint32_t>(rank);
}

Time parse_start(const std::string& cell, const std::string& unit, char decimal) {
  if (cell.empty()) return {};
  const bool has_unit = std::isalpha(static_cast<unsigned char>(cell.back())) != 0;
  const std::string number = plain_number(cell, decimal);
  if (!has_unit) parse_number(number);  // so that a complaint shows the cell as it is
  return parse_time(has_unit ? number : number + unit);
}

}  // namespace

Traffic parse_traffic(std::string_view text, const std::string& name) {
  const CsvHeader header = read_header(text, name);
  const Columns columns(header);
  char decimal = 0;
  for_each_row(text, header, name, [&](std::size_t, const Cells& cells) {
    for (const auto* column : {&columns.start, &columns.size, &columns.from, &columns.to}) {
      if (decimal == 0 && *column) decimal = decimal_mark_of(cells[(*column)->index]);
    }
  });
  if (decimal == 0 && header.separator == ';') decimal = either_mark;

  const double unit = at_place(name, [&] { return unit_of_sizes(text, header, columns); });
  const auto parse_in_unit = [&](const std::string& cell, char mark) { return parse_size(cell, unit, mark); };
  Traffic traffic{name};
  std::uint64_t total = 0;
  for_each_row(text, header, name, [&](std::size_t line, const Cells& cells) {
    const auto read = [&](const char* column, const CsvColumn& found, const auto& parse) {
      if (cells[found.index].empty()) throw InputError("{} is empty", column);
      return at_place(column, [&] { return parse(cells[found.index], decimal); });
    };
    Transfer transfer{read("src", *columns.from, parse_rank),
                      read("dst", *columns.to, parse_rank),
                      read("bytes", *columns.size, parse_in_unit),
                      {},
                      line};
    if (columns.start) {
      transfer.start =
          at_place("start", [&] { return parse_start(cells[columns.start->index], columns.start->unit, decimal); });
    }
    total += transfer.size.count;
    if (traffic.transfers.size() == limits::transfers || total >> 62 != 0) {
      throw InputError("past the limits of {} transfers and 4 EiB in all", format_count(limits::transfers));
    }
    traffic.ranks = std::max({traffic.ranks, transfer.from + 1, transfer.to + 1});
    traffic.transfers.push_back(transfer);
  });
  if (traffic.transfers.empty()) throw InputError("{}:{}: no transfers follow the header", name, header.line);
  return traffic;
}

std::string format_traffic(const Traffic& traffic) {
  std::string text = "src,dst,bytes,start_s\n";
  for (const Transfer& transfer : traffic.transfers) {
    text += fmt::format("{},{},{},{}\n", transfer.from, transfer.to, transfer.size.count, transfer.start.seconds());
  }
  return text;
}

}  // namespace podsim
