#include "studies/operation/job_log.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <utility>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/files/csv.h"
#include "core/files/foreign_formats.h"
#include "core/limits.h"
#include "core/quantity.h"

namespace podsim::operation {
namespace {

/// September 2001 as a Unix time. A log that counts from its own start does not begin 31 years late.
constexpr double least_unix_time_s = 1e9;

std::optional<CsvColumn> find_time_column(const CsvHeader& header, const Names& names) {
  return find_column(header, names, {"s", "ms", "min", "h", "d"});
}

struct LogColumns {
  std::optional<CsvColumn> submit;
  std::optional<CsvColumn> duration;
  std::optional<CsvColumn> ranks;
  std::optional<CsvColumn> shape;

  explicit LogColumns(const CsvHeader& header)
      : submit(find_time_column(header, {"submit", "submittime"})),
        duration(find_time_column(header, {"duration", "runtime"})),
        ranks(find_column(header, {"ranks", "chips"}, {})),
        shape(find_column(header, {"shape"}, {})) {}

  std::vector<std::string> missing() const {
    std::vector<std::string> names;
    if (!submit) names.emplace_back("submit_s");
    if (!ranks && !shape) names.emplace_back("ranks or shape");
    if (!duration) names.emplace_back("duration_s");
    return names;
  }

  bool reads(std::size_t index) const {
    return std::ranges::any_of(std::array{&submit, &duration, &ranks, &shape},
                               [&](const auto* column) { return *column && (*column)->index == index; });
  }
};

/// Refuses a column that would change what the other columns mean.
void check_log_columns(const CsvHeader& header) {
  if (const auto missing = LogColumns(header).missing(); !missing.empty())
    throw InputError("the column {} is missing", missing.front());
  for (const std::string& column : header.columns) {
    if (column.starts_with("unit") || column.ends_with("unit") || column.ends_with("units"))
      throw InputError("the column {} is not read; put each unit in its number's cell, as 4 h", quote(column));
    if (column.starts_with("twist"))
      throw InputError("the column {} is not read; put a twist in the shape's cell, as 4x4x8:twist", quote(column));
  }
}

std::vector<std::string> unread_column_warnings(const CsvHeader& header, const std::string& name) {
  const LogColumns columns(header);
  std::vector<std::string> unread;
  for (std::size_t index = 0; index < header.columns.size(); ++index) {
    if (!columns.reads(index) && !header.columns[index].empty()) unread.push_back(quote(header.columns[index]));
  }
  if (unread.empty()) return {};
  return {fmt::format(
      "{}:{}: the column{} {} {} no effect; each line is one job, with only submit_s, ranks, shape and duration_s",
      name, header.line, unread.size() == 1 ? "" : "s", fmt::join(unread, ", "), unread.size() == 1 ? "has" : "have")};
}

CsvHeader read_log_header(std::string_view text, const std::string& name) {
  const auto header = at_place(name, [&] {
    return find_header(text, [](const CsvHeader& line) { return LogColumns(line).missing().size() <= 1; });
  });
  if (!header) {
    constexpr std::string_view expected =
        "a job log is a CSV table that begins with submit_s,ranks,duration_s or submit_s,shape,duration_s";
    refuse_foreign_format(text, name, expected);
    throw InputError("{}: has no header; {}", name, expected);
  }
  at_place(fmt::format("{}:{}", name, header->line), [&] { check_log_columns(*header); });
  return *header;
}

char decimal_mark_of_log(std::string_view text, const CsvHeader& header, const std::string& name) {
  const LogColumns columns(header);
  char decimal = 0;
  for_each_row(text, header, name, [&](std::size_t, const Cells& cells) {
    for (const auto* column : {&columns.submit, &columns.duration, &columns.ranks}) {
      if (decimal == 0 && *column) decimal = decimal_mark_of(cells[(*column)->index]);
    }
  });
  return decimal == 0 && header.separator == ';' ? either_mark : decimal;
}

double read_seconds(const Cells& cells, const CsvColumn& column, std::string_view title, char decimal) {
  const std::string& cell = cells[column.index];
  if (cell.empty()) throw InputError("{} is empty", title);
  return at_place(title, [&] {
    if (cell.find(':') != std::string::npos)
      throw InputError("{} is a date or a clock time; write seconds, or a number with min, h or d", quote(cell));
    if (cell.starts_with('-'))
      throw InputError("{} is negative; write a time of 0 or more, or leave out a job whose time is unknown",
                       quote(cell));
    if (std::isalpha(static_cast<unsigned char>(cell.back())) == 0) {
      const double number = parse_number(plain_number(cell, decimal));
      return parse_duration(fmt::format("{}{}", number, column.unit));
    }
    return parse_duration(plain_number(cell, decimal));
  });
}

SliceRequest read_request(const std::string& ranks, const std::string& shape, char decimal) {
  if (ranks.empty() && shape.empty()) throw InputError("the job has neither ranks nor a shape");
  SliceRequest request;
  if (!shape.empty()) {
    request.shape = at_place("shape", [&] { return parse_slice_shape(shape); });
    request.ranks = chips_in(request.shape->shape);
  }
  if (ranks.empty()) return request;
  const std::uint64_t count = at_place("ranks", [&] { return parse_count(plain_whole_number(ranks, decimal)); });
  if (count == 0 || count > limits::ranks)
    throw InputError("ranks: {} is not from 1 to {}", quote(ranks), format_count(limits::ranks));
  if (request.shape && count != request.ranks)
    throw InputError("ranks is {}, but the shape {} has {} chips; leave one empty", count, quote(shape), request.ranks);
  request.ranks = static_cast<std::uint32_t>(count);
  return request;
}

std::string shape_cell(const SliceRequest& request) { return request.shape ? format_slice_shape(*request.shape) : ""; }

}  // namespace

JobLog parse_job_log(std::string_view text, const std::string& name) {
  const CsvHeader header = read_log_header(text, name);
  const LogColumns columns(header);
  const char decimal = decimal_mark_of_log(text, header, name);
  JobLog log{.name = name, .warnings = unread_column_warnings(header, name)};
  std::map<std::pair<std::uint32_t, std::string>, std::size_t> numbers;
  for_each_row(text, header, name, [&](std::size_t line, const Cells& cells) {
    if (log.jobs.size() == most_jobs) throw InputError("past the limit of {} jobs", format_count(most_jobs));
    const auto cell = [&](const std::optional<CsvColumn>& column) { return column ? cells[column->index] : ""; };
    SliceRequest request = read_request(cell(columns.ranks), cell(columns.shape), decimal);
    const auto entry = numbers.try_emplace({request.ranks, shape_cell(request)}, numbers.size());
    if (entry.second) log.requests.emplace_back(std::move(request)).origin = fmt::format("{}:{}", name, line);
    log.jobs.push_back({read_seconds(cells, columns.submit.value(), "submit", decimal),
                        read_seconds(cells, columns.duration.value(), "duration", decimal), entry.first->second});
  });
  if (log.jobs.empty()) throw InputError("{}:{}: no jobs follow the header", name, header.line);
  if (const double first_s = std::ranges::min(log.jobs, {}, &Job::submit_s).submit_s; first_s >= least_unix_time_s) {
    for (Job& job : log.jobs) job.submit_s -= first_s;
  }
  return log;
}

std::string format_job_log(const JobLog& log) {
  std::string text = "submit_s,ranks,shape,duration_s\n";
  for (const Job& job : log.jobs) {
    const SliceRequest& request = log.requests[job.request];
    text += fmt::format("{},{},{},{}\n", job.submit_s, request.ranks, shape_cell(request), job.duration_s);
  }
  return text;
}

}  // namespace podsim::operation
