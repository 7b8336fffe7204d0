#include "studies/calibration/nccl_inference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/limits.h"
#include "settings/values.h"

namespace podsim {
namespace {

/// A larger domain is a rack of several hosts, so its hosts say nothing of how it is filled.
constexpr std::uint64_t most_chips_in_a_host = 16;

struct Range {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();

  void narrow(const Range& other) { *this = {std::max(low, other.low), std::min(high, other.high)}; }
  bool is_empty() const { return low > high; }
};

Range range_of(const RoundedNumber& number) {
  const double rounding_error = 1.001 * number.rounding_error;
  return {std::max(0.0, number.value - rounding_error), number.value + rounding_error};
}

Range operator/(const Range& above, const Range& below) {
  return {above.low / below.high, below.low > 0 ? above.high / below.low : Range().high};
}

/// Every row's rounding narrows it, which is what tells 128 ranks from 127.
Range bus_ratio(const NcclRun& run) {
  Range ratio;
  for (const NcclRow& row : run.rows) {
    const double gigabytes = row.size.real() / run.unit_s / 1e9;
    for (const NcclTiming& timing : row.timings) {
      if (timing.time.value == 0) continue;
      ratio.narrow(range_of(timing.busbw) / range_of(timing.algbw));
      ratio.narrow(range_of(timing.busbw) / (Range{gigabytes, gigabytes} / range_of(timing.time)));
    }
  }
  const NcclTiming& last = run.rows.back().timings.front();
  return ratio.is_empty() ? range_of(last.busbw) / range_of(last.algbw) : ratio;
}

std::uint64_t listed_ranks(const NcclRun& run) { return run.devices.empty() ? 0 : run.devices.rbegin()->first + 1; }

/// The counts n for which factor x (n-1)/n lies in `ratio`.
Range ranks_for(const Range& ratio, double factor) {
  const auto ranks = [factor](double value) { return value < factor ? factor / (factor - value) : Range().high; };
  return {std::ceil(ranks(ratio.low)), std::floor(ranks(ratio.high))};
}

/// What the rows alone allow.
Range possible_ranks(const NcclRun& run, std::string_view collective) {
  const auto pieces = static_cast<double>(run.rows.back().pieces);
  if (pieces > 1) return {pieces, pieces};
  if (collective == "broadcast" || collective == "send-recv") return {};
  const Range ranks = ranks_for(bus_ratio(run), collective == "all-reduce" ? 2 : 1);
  return ranks.is_empty() || ranks.low > limits::ranks ? Range() : ranks;
}

std::uint64_t infer_ranks(const NcclRun& run, std::string_view collective) {
  const Range possible = possible_ranks(run, collective);
  const std::uint64_t listed = listed_ranks(run);
  if (run.logged_ranks > 0) return std::max(listed, run.logged_ranks);
  const bool list_is_whole = listed > 0 && (!run.devices_abridged || run.devices.size() < listed);
  if (list_is_whole && static_cast<double>(listed) >= possible.low) return listed;
  if (possible.low == possible.high) return static_cast<std::uint64_t>(possible.low);
  throw InputError(
      "the log does not say how many ranks ran{}; give --ranks N",
      std::isfinite(possible.high) ? fmt::format(" (its bandwidths allow {} to {})", possible.low, possible.high) : "");
}

/// 0 unless every rank is listed, on more than one host.
std::uint64_t ranks_per_host(const NcclRun& run, std::uint64_t ranks) {
  std::map<std::string_view, std::uint64_t> hosts;
  std::uint64_t most = 0;
  for (const auto& device : run.devices) most = std::max(most, ++hosts[device.second.host]);
  return run.devices.size() == ranks && hosts.size() > 1 ? most : 0;
}

void set_count(Settings& settings, std::string_view key, std::uint64_t count) {
  settings.emplace(key, make_setting(core_keys().at(key), {std::to_string(count)}, fmt::format("the log's {}", key)));
}

/// NCCL_TESTS_SPLIT runs several groups at once.
void add_groups(const NcclRun& run, Settings& layout) {
  std::vector<std::uint64_t> members;
  for (const auto& device : run.devices) {
    if (device.second.group == run.devices.begin()->second.group) members.push_back(device.first);
  }
  if (members.size() == run.devices.size()) return;
  set_count(layout, "group_size", members.size());
  if (members.size() > 1) set_count(layout, "group_stride", members[1] - members[0]);
}

[[noreturn]] void ask_for_collective(std::string_view first, std::string_view second) {
  throw InputError("the log does not name its collective, and could be of {0} or {1}; give --collective {0} or {1}",
                   first, second);
}

bool is_checked_in_place(const NcclRow& row) { return row.timings.size() > 1 && row.timings.back().checked; }

/// All-to-all and send-recv cannot run in place, so those results alone go unchecked.
bool is_point_to_point(const NcclRow& row) { return row.timings.front().checked && !row.timings.back().checked; }

std::string collective_in_pieces(const NcclRun& run, const NcclRow& row) {
  // Old versions leave all-to-all's operation blank, and give all-gather no such column.
  if (is_point_to_point(row) || (run.has_operation_column && !row.names_operation)) return "all-to-all";
  if (row.reduces) return "reduce-scatter";
  if (is_checked_in_place(row) || !row.names_operation) return "all-gather";
  ask_for_collective("all-gather", "all-to-all");
}

}  // namespace

std::string infer_collective(const NcclRun& run) {
  if (!run.test.empty()) return run.test;
  const NcclRow& row = run.rows.back();
  const Range ratio = bus_ratio(run);
  if (ratio.low > 1) return "all-reduce";
  const bool in_pieces = row.pieces > 1 || (ratio.high < 1 && ratio.low > 0);
  if (row.rooted && in_pieces) return "gather or scatter";
  if (row.rooted) return row.reduces ? "reduce" : "broadcast";
  if (in_pieces) return collective_in_pieces(run, row);

  const bool checked_in_place = is_checked_in_place(row);
  const bool too_many_ranks = static_cast<double>(listed_ranks(run)) > ranks_for(ratio, 2).high;
  if (is_point_to_point(row) || (too_many_ranks && !checked_in_place)) return "send-recv";
  if (!checked_in_place || !row.reduces) ask_for_collective("all-reduce", "send-recv");
  return "all-reduce";
}

Settings infer_layout(const NcclRun& run, std::string_view collective, const Point& system, const Point& flags) {
  Settings layout;
  const std::uint64_t ranks = flags.has("ranks") ? flags.count("ranks") : infer_ranks(run, collective);
  set_count(layout, "ranks", ranks);
  if (run.devices.size() == ranks) add_groups(run, layout);
  const std::uint64_t per_host = ranks_per_host(run, ranks);
  const std::uint64_t domain = system.count("scale_up.chips");
  if (per_host > 0 && per_host < domain && domain <= most_chips_in_a_host) {
    set_count(layout, "ranks_per_domain", per_host);
  }
  return layout;
}

}  // namespace podsim
