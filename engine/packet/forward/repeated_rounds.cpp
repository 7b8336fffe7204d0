#include "engine/packet/forward/repeated_rounds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

namespace podsim {
namespace {

/// The share by which periods may differ and still count as the same.
constexpr double period_tolerance = 0.01;
constexpr double most_period_noise = 0.05;

constexpr std::uint32_t fewest_noisy_rounds = 8;

double period_between(const RoundsDone& before, const RoundsDone& after) {
  return static_cast<double>(after.last_at - before.last_at) / (after.count - before.count);
}

double mean_period(const TeamProgress& before, const TeamProgress& after) {
  double time = 0;
  double rounds = 0;
  for (std::size_t index = 0; index < after.endpoints.size(); ++index) {
    time += static_cast<double>(after.endpoints[index].last_at - before.endpoints[index].last_at);
    rounds += after.endpoints[index].count - before.endpoints[index].count;
  }
  return time / rounds;
}

/// The picoseconds that a round of the team takes, if the team repeats itself.
std::optional<double> steady_period(const TeamProgress& first, const TeamProgress& middle, const TeamProgress& last) {
  const double period = mean_period(first, last);
  const double drift = std::abs(mean_period(middle, last) - mean_period(first, middle)) / period;
  const auto count = static_cast<double>(last.endpoints.size());
  double noise = 0;
  double spread = 0;
  double widest = 0;
  for (std::size_t index = 0; index < last.endpoints.size(); ++index) {
    const double change = period_between(middle.endpoints[index], last.endpoints[index]) -
                          period_between(first.endpoints[index], middle.endpoints[index]);
    const double lag = period_between(first.endpoints[index], last.endpoints[index]) / period - 1;
    noise += change * change / (4 * period * period * count);
    spread += lag * lag / count;
    widest = std::max(widest, std::abs(lag));
  }
  noise = std::sqrt(noise);
  // Two short intervals can agree by chance, unless every round takes the same time.
  const bool is_long = last.endpoints.front().count - first.endpoints.front().count >= fewest_noisy_rounds;
  if (!is_long && noise > period_tolerance / 4) return std::nullopt;
  if (drift > period_tolerance || noise > most_period_noise || std::sqrt(spread) > period_tolerance + 1.5 * noise ||
      widest > period_tolerance + 8 * noise)
    return std::nullopt;
  return period;
}

}  // namespace

bool same_teams(TeamSample before, TeamSample after) {
  return std::ranges::equal(before, after, {}, &TeamProgress::first, &TeamProgress::first);
}

std::uint32_t rounds_between(TeamSample before, TeamSample after) {
  std::uint32_t fewest = std::numeric_limits<std::uint32_t>::max();
  for (std::size_t team = 0; team < after.size(); ++team) {
    for (std::size_t index = 0; index < after[team].endpoints.size(); ++index)
      fewest = std::min(fewest, after[team].endpoints[index].count - before[team].endpoints[index].count);
  }
  return fewest;
}

Skip plan_round_skip(const std::array<TeamSample, 3>& samples, bool scale_out_is_full, Picoseconds longest) {
  const TeamSample teams = samples[2];
  std::vector<double> periods;
  auto length = static_cast<double>(longest);
  for (std::size_t team = 0; team < teams.size(); ++team) {
    std::array paces{samples[0][team], samples[1][team], teams[team]};
    for (TeamProgress& pace : paces)
      std::erase_if(pace.endpoints, [&](const RoundsDone& one) { return scale_out_is_full && one.may_run_ahead; });
    const std::optional<double> period = steady_period(paces[0], paces[1], paces[2]);
    if (!period) return {};
    periods.push_back(*period);
    length = std::min(length, teams[team].room * *period);
  }
  // The slowest team skips a whole number of rounds, and the others must come close to one.
  const double slowest = std::ranges::max(periods);
  length = std::floor(length / slowest + 1e-9) * slowest;
  Skip skip{std::min(static_cast<Picoseconds>(length), longest), {}};
  for (const double period : periods) {
    const double rounds = std::round(length / period);
    if (std::abs(rounds * period - length) > 2 * period_tolerance * length) return {};
    skip.work.push_back(static_cast<std::uint32_t>(rounds));
  }
  return skip;
}

}  // namespace podsim
