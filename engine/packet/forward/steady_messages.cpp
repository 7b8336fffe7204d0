#include "engine/packet/forward/steady_messages.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace podsim {
namespace {

constexpr double most_rate_drift = 0.01;
constexpr double most_rate_noise = 0.1;

/// The share of a message by which noise may put a typical sender ahead or behind in one skip.
constexpr double error_per_skip = 0.01;

/// One sender's rate, in packets to each peer a picosecond.
struct SenderRate {
  std::size_t sender = 0;
  double mean = 0;    // over both intervals
  double change = 0;  // from the first interval to the second
  double step = 0;    // what one packet more would add to the mean
};

/// The rates of the senders whose messages are under way. Empty if one of them has stalled, or is about to end.
std::vector<SenderRate> measure_rates(const std::array<MessageSample, 3>& samples) {
  std::vector<SenderRate> rates;
  for (std::size_t sender = 0; sender < samples[2].senders.size(); ++sender) {
    const MessageProgress& last = samples[2].senders[sender];
    if (!last.is_under_way) continue;
    const auto step = [&](std::size_t from, std::size_t to) {
      return 1 / (static_cast<double>(samples[to].time - samples[from].time) * last.peers);
    };
    const auto rate = [&](std::size_t from, std::size_t to) {
      return static_cast<double>(samples[to].senders[sender].packets - samples[from].senders[sender].packets) *
             step(from, to);
    };
    if (last.room == 0 || rate(0, 2) <= 0) return {};
    rates.push_back({sender, rate(0, 2), rate(1, 2) - rate(0, 1), step(0, 2)});
  }
  return rates;
}

/// The relative error of a typical rate. The worst rate counts too, since it alone may set the time of a large run.
double noise_of(std::span<const SenderRate> rates) {
  double sum = 0;
  double worst = 0;
  for (const SenderRate& rate : rates) {
    const double error = std::hypot(rate.change, rate.step) / (2 * rate.mean);
    sum += error * error;
    worst = std::max(worst, error);
  }
  return std::max(std::sqrt(sum / static_cast<double>(rates.size())), worst / 4);
}

double drift_of(std::span<const SenderRate> rates) {
  double change = 0;
  double total = 0;
  for (const SenderRate& rate : rates) {
    change += rate.change;
    total += rate.mean;
  }
  return std::abs(change) / total;
}

/// Gives senders their common mean where their rates differ by no more than noise. A long skip would otherwise turn the
/// noise into a lasting lead for some. Senders that do differ are split into the faster and the slower, up to `splits`
/// times.
void pool_equal_rates(std::span<SenderRate> rates, int splits) {
  constexpr std::size_t fewest = 16;
  if (rates.size() < fewest) return;
  double mean = 0;
  for (const SenderRate& rate : rates) mean += rate.mean / static_cast<double>(rates.size());
  double spread = 0;
  double noise = 0;
  double widest = 0;
  for (const SenderRate& rate : rates) {
    spread += (rate.mean - mean) * (rate.mean - mean);
    noise += (rate.change * rate.change + rate.step * rate.step) / 4;
    widest = std::max(widest, std::abs(rate.mean - mean));
  }
  if (spread <= 1.5 * noise && widest <= 5 * std::sqrt(noise / static_cast<double>(rates.size()))) {
    for (SenderRate& rate : rates) rate.mean = mean;
  } else if (splits > 0) {
    const auto slower = std::ranges::stable_partition(rates, [&](const SenderRate& rate) { return rate.mean > mean; });
    pool_equal_rates({rates.begin(), slower.begin()}, splits - 1);
    pool_equal_rates({slower.begin(), slower.end()}, splits - 1);
  }
}

}  // namespace

bool same_messages(std::span<const MessageProgress> before, std::span<const MessageProgress> after) {
  return std::ranges::equal(before, after, [](const MessageProgress& one, const MessageProgress& other) {
    return one.message == other.message && one.is_under_way == other.is_under_way;
  });
}

Skip plan_message_skip(const std::array<MessageSample, 3>& samples, Picoseconds age, Picoseconds longest) {
  std::vector<SenderRate> rates = measure_rates(samples);
  if (rates.empty()) return {};
  const double noise = noise_of(rates);
  if (noise > most_rate_noise || drift_of(rates) > most_rate_drift) return {};
  pool_equal_rates(rates, 1);

  const std::span<const MessageProgress> senders = samples[2].senders;
  double to_first_end = std::numeric_limits<double>::infinity();
  for (const SenderRate& rate : rates) to_first_end = std::min(to_first_end, senders[rate.sender].room / rate.mean);
  double length = std::min(
      {to_first_end, static_cast<double>(longest), (static_cast<double>(age) + to_first_end) * error_per_skip / noise});
  // The slowest sender, for which rounding would matter most, skips a whole number of packets.
  const double slowest = std::ranges::min(rates, {}, &SenderRate::mean).mean;
  length = std::floor(length * slowest) / slowest;

  Skip skip{static_cast<Picoseconds>(length), std::vector<std::uint32_t>(senders.size())};
  for (const SenderRate& rate : rates)
    skip.work[rate.sender] = static_cast<std::uint32_t>(std::llround(length * rate.mean));
  return skip;
}

}  // namespace podsim
