#include "studies/calibration/nccl_log.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t timing_fields = 4;  // time, algbw, busbw and the check

Names words_of(std::string_view text) {
  Names words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(" \t")));
  }
  return words;
}

bool is_whole(std::string_view word) { return !word.empty() && word.find_first_not_of("0123456789") == npos; }

/// Returns whether `word` could be a numeric field of a row.
bool is_field(std::string_view word) { return word == "N/A" || word.find_first_not_of("0123456789.e+-") == npos; }

bool has(const Names& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

std::string_view word_after(const Names& words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  return words.end() - found > 1 ? found[1] : "";
}

/// Returns the number that starts the word after `word`, or 0 if there is none.
std::uint64_t count_after(const Names& words, std::string_view word) {
  const std::string_view next = word_after(words, word);
  const std::string_view digits = next.substr(0, next.find_first_not_of("0123456789"));
  return digits.empty() ? 0 : parse_count(digits);
}

/// Returns `text` without the escape sequences that colour a launcher's prefixes.
std::string without_colours(std::string_view text) {
  std::string plain;
  for (std::size_t escape = text.find("\x1b["); escape != npos; escape = text.find("\x1b[")) {
    plain += text.substr(0, escape);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;", escape + 2), text.size() - 1) + 1);
  }
  return plain += text;
}

/// Returns the words of a line without prefixes such as "[1,0]<stdout>:" (mpirun), "0:" (Slurm), "(worker pid=7)"
/// (Ray), "test-1 |" (Docker Compose), "[0]", "host:" and time stamps.
Names without_prefix(std::string_view line) {
  constexpr std::string_view tag = "<stdout>:";
  if (const std::size_t found = line.rfind(tag); found != npos) line.remove_prefix(found + tag.size());
  if (const std::size_t bar = line.find('|'); bar < line.find('#')) line.remove_prefix(bar + 1);
  if (const std::size_t pid = line.find("pid="); pid < line.find('#') && line.find('(') < pid)
    line.remove_prefix(line.find(')', pid) + 1);
  Names words = words_of(line);
  words.erase(words.begin(), std::ranges::find_if(words, [](std::string_view word) {
                return word.starts_with('#') ||
                       (word.find_first_of(":[]") == npos && std::ranges::count(word, '-') < 2);
              }));
  return words;
}

/// Returns where a message of the library, such as "host:25:25 [0] NCCL INFO ...", starts in `line`, or npos. A message
/// may follow a row's field with no space between.
std::size_t message_start(std::string_view line) {
  const std::size_t marker = line.find("] NCCL ");
  if (marker == npos) return line.find("NCCL version");
  const std::size_t host_end = line.rfind(" [", marker);
  if (host_end == npos || host_end == 0) return 0;
  const std::size_t host = line.rfind(' ', host_end - 1) + 1;
  if (line.substr(host).starts_with("N/A") || line.substr(host).starts_with("sum")) return host + 3;
  return line.find_first_not_of("0123456789.-", host);
}

/// Returns the size of a data type in bytes, or 0 if the word names no type.
std::uint64_t width_of(std::string_view type) {
  if (has({"char", "int8", "uint8"}, type) || type.starts_with("f8") || type.starts_with("fp8")) return 1;
  if (has({"half", "bfloat16", "float16", "bf16", "fp16"}, type)) return 2;
  if (has({"int", "int32", "uint32", "float", "float32"}, type)) return 4;
  return has({"int64", "uint64", "double", "float64"}, type) ? 8 : 0;
}

RoundedNumber read_rounded(std::string_view word) {
  if (word == "N/A") return {};
  const std::size_t exponent = std::min(word.find('e'), word.size());
  const std::size_t point = word.find('.');
  const double value = parse_number(word);
  const double rounding_error = 0.5 * std::pow(0.1, point < exponent ? static_cast<double>(exponent - point - 1) : 0);
  return {value, exponent < word.size() ? rounding_error * value : rounding_error};
}

/// Infers the unit of time, in seconds, of a run whose header does not give it: the unit that makes size / time equal
/// the printed bandwidth.
double unit_of(const std::vector<NcclRow>& rows) {
  const NcclRow& row = *std::ranges::max_element(rows, {}, &NcclRow::size);
  const NcclTiming& timing = row.timings.front();
  return timing.algbw.value > 0 && row.size.real() / (timing.algbw.value * 1e9) / timing.time.value > 3e-5 ? 1e-3
                                                                                                           : 1e-6;
}

/// What is known so far of the run that is being read.
struct RunState {
  NcclRun run;
  std::size_t header_line = 0;  // the latest header line, or 0 before any
  std::size_t row_line = 0;     // the latest row's line, or 0 before any
  std::size_t fields = 0;       // in a row, from the first time on; 0 until a header or a row shows it
  bool may_have_root = true;
  bool names_algorithm = false;  // the header has rccl-tests' column "algo"
  bool finished = false;         // the footer has been read
  std::uint64_t last_size = 0;
  std::uint64_t max_size = 0;  // the header's maxBytes, or 0
  std::uint64_t step = 0;      // the header's step between sizes, or 0
  bool step_is_factor = true;
};

/// Reads a log line by line, and splits it into runs.
class LogReader {
 public:
  explicit LogReader(std::string_view source) : source_(source) {}

  std::vector<NcclRun> read(std::string_view text) {
    for (const std::string_view line : split(text.substr(0, text.find_last_not_of(" \t\r\n") + 1), "\n")) {
      ++line_;
      try {
        read_line(line);
      } catch (const InputError& error) {
        fail(line_, error.what());
      }
    }
    close_run();
    if (runs_.empty()) {
      throw InputError(
          "{}:{}: the file ends with no data rows; expected the output of nccl-tests or rccl-tests, or a table with "
          "the "
          "columns size_bytes and time_us",
          source_, line_);
    }
    if (std::ranges::none_of(runs_, &std::string::empty, &NcclRun::failure))
      throw InputError("{}", runs_.front().failure);
    return std::move(runs_);
  }

 private:
  /// Gives up the current run. Its remaining rows are skipped, and the next header starts another run.
  void fail(std::size_t line, std::string_view reason) {
    if (!has_failed()) current_.run.failure = fmt::format("{}:{}: {}", source_, line, reason);
    current_.finished = true;
    pending_.clear();
  }

  bool has_failed() const { return !current_.run.failure.empty(); }

  /// Returns the run that a message about the library's start belongs to. After a footer, that is the next one.
  NcclRun& starting_run() {
    if (current_.finished) close_run();
    return current_.run;
  }

  void read_line(std::string_view line) {
    // Ray prints a line once for all the workers that wrote a similar one.
    if (const std::size_t repeated = line.find(" [repeated "); repeated != npos) {
      line = line.substr(0, repeated);
      current_.run.devices_abridged |= line.find(" Rank ") != npos;
    }
    const std::size_t message = message_start(line);
    Names words = without_prefix(line.substr(0, message));
    if (message != npos) read_message(words_of(line.substr(message)));
    if (message == npos && line.find("NCCL_") != npos) read_echo(words_of(line));
    if (words.empty()) return;
    if (current_.header_line == 0 && current_.row_line == 0 && has(words, "Test") && has(words, "failure")) {
      fail(line_, "the test failed before it printed its header");
    } else if (words.front().starts_with('#')) {
      words.front().remove_prefix(1);
      if (words.front().empty()) words.erase(words.begin());
      if (!words.empty()) read_comment(words);
    } else if (words.front() == "...") {
      current_.run.devices_abridged |= current_.row_line == 0;
    } else if (!has_failed() && (!pending_.empty() ? is_field(words.front()) : starts_row(words))) {
      if (pending_.empty()) pending_line_ = line_;
      pending_.insert(pending_.end(), words.begin(), words.end());
      if (read_row(pending_)) {
        pending_.clear();
      } else if (message == npos) {
        throw InputError("the row {} is truncated or damaged; remove it, or run the test again", quote(line));
      }
    }
  }

  bool starts_row(const Names& words) const {
    if (!is_whole(words[0]) || (words.size() > 1 && !is_whole(words[1]))) return false;
    return (current_.fields > 0 && !current_.finished) || (words.size() > 2 && width_of(words[2]) > 0);
  }

  void read_echo(const Names& words) {
    for (std::size_t index = 0; index < words.size(); ++index) {
      const std::string_view word = words[index];
      if (!word.starts_with("NCCL_")) continue;
      // The value is in this word, as in A=1, or follows it, as in "A: 1" and "A = 1".
      const std::size_t sign = std::min(word.find_first_of("=:"), word.size());
      std::string value(word.substr(std::min(sign + 1, word.size())));
      if (word.ends_with(':') && index + 1 < words.size()) value = words[index + 1];
      if (index + 2 < words.size() && words[index + 1] == "=") value = words[index + 2];
      std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
      if (!value.empty()) starting_run().echoed[std::string(word.substr(0, sign))] = value;
    }
  }

  void read_message(const Names& words) {
    // "NCCL_ALGO set by environment to Ring", which for a number ends in a full stop.
    constexpr std::array<std::string_view, 4> phrase{"set", "by", "environment", "to"};
    if (const auto found = std::ranges::search(words, phrase);
        found.begin() != words.begin() && found.end() != words.end()) {
      const std::string_view value = *found.end();
      starting_run().environment[std::string(found.begin()[-1])] = value.substr(0, value.find_last_not_of('.') + 1);
    }
    if (has(words, "multicast") && has(words, "not") && has(words, "NVLS"))
      starting_run().environment["NCCL_NVLS_ENABLE"] = "0";
    if (has(words, "Using") && word_after(words, "network") == "Socket")
      starting_run().environment["NCCL_NET"] = "Socket";
    const std::uint64_t ranks = std::max(count_after(words, "nranks"), count_after(words, "nRanks"));
    if (ranks == 0) return;
    if (current_.finished && !has(words, "Destroy")) close_run();
    current_.run.logged_ranks = std::max(current_.run.logged_ranks, ranks);
  }

  void read_comment(const Names& words) {
    if (has(words, "starting:")) {
      if (!current_.run.test.empty()) close_run();
      note_header();
      const std::string_view test = word_after(words, "starting:");
      current_.run.test = test.substr(0, test.rfind("_perf"));
    } else if (words[0].starts_with("nThread")) {
      if (current_.max_size > 0) close_run();
      note_header();
      current_.max_size = std::max(count_after(words, "maxBytes"), count_after(words, "maxBytes:"));
      current_.step = count_after(words, "step:");
      current_.step_is_factor = word_after(words, "step:").ends_with("(factor)");
    } else if (words[0] == "Reducing") {
      current_.max_size = count_after(words, "to");
    } else if (words[0] == "Rank" && words.size() > 1 && is_whole(words[1])) {
      note_header();
      const auto model = std::ranges::find_if(words, [](std::string_view word) { return word.ends_with(']'); });
      current_.run.devices[parse_count(words[1])] = {
          std::string(word_after(words, "on")), count_after(words, "Group"),
          model == words.end() ? "" : fmt::to_string(fmt::join(model + 1, words.end(), " "))};
    } else if (has(words, "algbw")) {
      read_columns(words);
    } else if (words[0] == "(B)") {
      if (has(words, "(us)")) current_.run.unit_s = 1e-6;
      if (has(words, "(ms)")) current_.run.unit_s = 1e-3;
    } else if (has(words, "bounds") || words[0] == "Avg") {
      current_.finished = true;
      current_.run.has_wrong_results |= has(words, "bounds") && has(words, "FAILED");
    }
  }

  void note_header() {
    if (current_.row_line > 0 || current_.finished) close_run();
    current_.header_line = line_;
  }

  void read_columns(const Names& words) {
    // Old versions repeat the columns for each type within one run.
    if (current_.finished) close_run();
    if (has(words, "cputime")) throw InputError("the log has CPU times, not the collective's; run it without -C 1");
    current_.header_line = line_;
    current_.names_algorithm = has(words, "algo");
    current_.fields = timing_fields * std::min<std::size_t>(2, std::ranges::count(words, "algbw"));
    current_.may_have_root = has(words, "root");
    current_.run.has_operation_column = has(words, "redop") || has(words, "op");
  }

  /// Parses and adds a row. Returns false, and adds nothing, if `words` is only the start of a row.
  bool read_row(const Names& words) {
    if (words.size() < 3 + timing_fields) return false;
    if (current_.finished) {
      Names row_words = std::exchange(pending_, {});
      close_run();
      pending_ = std::move(row_words);
    }
    NcclRow row{.size = parse_bytes(words[0])};
    const std::uint64_t count = parse_count(words[1]);
    const std::uint64_t width = width_of(words[2]);
    if (count > 0 && width > 0) row.pieces = row.size.count / count / width;
    auto next = words.begin() + 3;
    row.names_operation = !is_field(*next);
    if (row.names_operation) row.reduces = *next++ != "none";
    // A time may be a whole number too, but then the third field after it is a check and not a bandwidth.
    const bool before_bandwidth = words.end() - next > 3 && next[3].find('.') != npos;
    row.rooted = current_.may_have_root && is_whole(*next) && before_bandwidth;
    if (row.rooted || *next == "-1") ++next;

    const auto fields = std::min<std::size_t>(words.end() - next, 2 * timing_fields);
    if (fields < std::max(current_.fields, timing_fields) || (current_.fields == 0 && fields % timing_fields != 0)) {
      return false;
    }
    if (current_.fields == 0) current_.fields = fields;
    for (std::size_t field = 0; field < current_.fields; field += timing_fields, next += timing_fields) {
      row.timings.push_back({read_rounded(next[0]), read_rounded(next[1]), read_rounded(next[2]), next[3] != "N/A"});
      current_.run.has_wrong_results |= is_whole(next[3]) && next[3] != "0";
    }
    if (current_.names_algorithm && words.end() - next >= 2) {
      row.algorithm = next[0];
      row.protocol = next[1];
    }
    add_row(std::move(row));
    return true;
  }

  void add_row(NcclRow row) {
    // Sizes that start again are another sweep on the same devices.
    if (row.size.count < current_.last_size) store_rows();
    if (current_.run.line == 0) current_.run.line = pending_line_;
    current_.row_line = pending_line_;
    current_.last_size = row.size.count;
    if (row.size.count == 0 || row.timings.front().time.value == 0) {
      ++current_.run.skipped_rows;
    } else {
      current_.run.rows.push_back(std::move(row));
    }
  }

  void store_rows() {
    NcclRun& run = runs_.emplace_back(current_.run);
    if (run.unit_s == 0 && !run.rows.empty()) run.unit_s = unit_of(run.rows);
    current_.run.rows.clear();
    current_.run.line = current_.run.skipped_rows = 0;
  }

  /// Returns whether the run is truncated. Excerpts often lack the footer, so that is so only if the sizes stop short
  /// of the header's maxBytes.
  bool stops_short() const {
    if (current_.finished || current_.step == 0 || current_.last_size >= current_.max_size) return false;
    return current_.step_is_factor ? current_.last_size <= current_.max_size / current_.step
                                   : current_.step <= current_.max_size - current_.last_size;
  }

  void close_run() {
    if (!pending_.empty())
      fail(pending_line_, "the log is truncated in this row; remove the row, or run the test again");
    if (current_.row_line == 0 && current_.header_line > 0)
      fail(line_, fmt::format("no data rows follow the header at line {}; did the test fail?", current_.header_line));
    if (current_.row_line > 0 && stops_short()) {
      fail(line_,
           fmt::format("the run is truncated: its rows stop at line {}, at {} of {} bytes; run the test again, or "
                       "remove the '# nThread' line to use these rows",
                       current_.row_line, current_.last_size, current_.max_size));
    }
    if (has_failed()) {
      runs_.push_back({.test = current_.run.test, .failure = current_.run.failure});
    } else if (current_.row_line > 0) {
      store_rows();
      if (!current_.finished && current_.max_size == 0) runs_.back().open_end = current_.row_line;
    }
    current_ = {};
  }

  std::string_view source_;
  std::size_t line_ = 0;
  Names pending_;  // a row that a message has interrupted
  std::size_t pending_line_ = 0;
  RunState current_;
  std::vector<NcclRun> runs_;
};

}  // namespace

std::vector<NcclRun> read_nccl_log(std::string_view text, std::string_view source) {
  return LogReader(source).read(without_colours(text));
}

}  // namespace podsim
