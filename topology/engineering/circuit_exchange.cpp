#include "topology/engineering/circuit_exchange.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "topology/engineering/circuit_counts.h"

namespace podsim {
namespace {

constexpr std::uint32_t most_exchanging_blocks = 16;

/// Changes to the circuits of up to four pairs.
struct CircuitExchange {
  struct Change {
    std::uint32_t one = 0;
    std::uint32_t other = 0;
    int count = 0;
  };
  std::array<Change, 4> changes;

  CircuitCounts applied_to(CircuitCounts circuits) const {
    for (const Change& change : changes) add_circuits(circuits, change.one, change.other, change.count);
    return circuits;
  }
};

/// Returns the ways to add a circuit (a, b). A block without a free port gives up a circuit, (a, c) or (b, d). If both
/// do, c and d are joined.
std::vector<CircuitExchange> exchanges_of(const CircuitCounts& circuits, std::uint32_t ports) {
  std::vector<std::vector<std::uint32_t>> donors(circuits.blocks());  // a block with a free port is its own
  for (std::uint32_t block = 0; block < circuits.blocks(); ++block) {
    for (std::uint32_t other = 0; other < circuits.blocks(); ++other) {
      if (other == block ? ports_in_use(circuits, block) < ports : circuits(block, other) > 0)
        donors[block].push_back(other);
    }
  }
  std::vector<CircuitExchange> exchanges;
  const auto add = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
    if (c == b || d == a) return;
    const int joined = c != a && d != b && c != d ? 1 : 0;
    exchanges.push_back({{{{a, b, 1}, {a, c, c == a ? 0 : -1}, {b, d, d == b ? 0 : -1}, {c, d, joined}}}});
  };
  for_each_unordered_pair(circuits.blocks(), [&](std::uint32_t a, std::uint32_t b) {
    for (const std::uint32_t c : donors[a]) {
      for (const std::uint32_t d : donors[b]) add(a, b, c, d);
    }
  });
  return exchanges;
}

class ExchangeSearch {
 public:
  ExchangeSearch(const BlockDemand& demand, std::uint32_t ports, RoutedCircuits start)
      : demand_(demand), ports_(ports), best_(std::move(start)) {
    add_cut(best_);
  }

  RoutedCircuits run(std::uint32_t tries, double enough) {
    for (; tries > 0 && best_.plan.busiest > enough; --tries) {
      const std::optional<CircuitCounts> next = most_promising();
      if (!next) break;
      RoutedCircuits tried{*next, engineer_traffic(demand_, capacities_of(*next))};
      add_cut(tried);
      // A tie is taken, since several bottlenecks may have to be widened one by one.
      if (tried.plan.busiest <= best_.plan.busiest * (1 + 1e-7)) best_ = std::move(tried);
    }
    return best_;
  }

 private:
  /// Scales the prices so that the demand pays 1. The busiest circuit then carries at least 1 over the price of all
  /// circuits.
  void add_cut(const RoutedCircuits& routed) {
    seen_.push_back(routed.circuits);
    LinkPrices prices = routed.plan.prices;
    if (prices.blocks() == 0) return;
    const double highest = std::ranges::max(prices.values());
    for_each_ordered_pair(prices.blocks(), [&](std::uint32_t from, std::uint32_t to) {
      if (routed.circuits(from, to) == 0) prices(from, to) = highest;
    });
    const double payment = cheapest_payment(demand_, prices);
    if (payment == 0) return;
    for (double& price : prices.values()) price /= payment;
    cuts_.push_back(std::move(prices));
  }

  std::optional<CircuitCounts> most_promising() const {
    std::vector<double> totals;
    for (const LinkPrices& prices : cuts_) {
      double& total = totals.emplace_back();
      for_each_ordered_pair(prices.blocks(), [&](std::uint32_t from, std::uint32_t to) {
        total += prices(from, to) * best_.circuits(from, to);
      });
    }
    std::optional<CircuitCounts> found;
    double highest = (1 + 1e-6) / best_.plan.busiest;
    for (const CircuitExchange& exchange : exchanges_of(best_.circuits, ports_)) {
      double least = cuts_.empty() ? 0 : INFINITY;
      for (std::size_t cut = 0; cut < cuts_.size() && least > highest; ++cut) {
        double total = totals[cut];
        for (const auto& change : exchange.changes)
          total += change.count * (cuts_[cut](change.one, change.other) + cuts_[cut](change.other, change.one));
        least = std::min(least, total);
      }
      if (least <= highest) continue;
      CircuitCounts circuits = exchange.applied_to(best_.circuits);
      if (std::ranges::count(seen_, circuits) > 0) continue;
      highest = least;
      found = std::move(circuits);
    }
    return found;
  }

  const BlockDemand& demand_;
  std::uint32_t ports_;
  RoutedCircuits best_;
  std::vector<LinkPrices> cuts_;
  std::vector<CircuitCounts> seen_;
};

}  // namespace

RoutedCircuits exchange_circuits(const BlockDemand& demand, std::uint32_t ports, RoutedCircuits start, double enough) {
  const std::uint32_t blocks = demand.blocks();
  if (blocks > most_exchanging_blocks) return start;
  // A try costs about as much as the problem has paths.
  const std::uint32_t tries = std::min(40U, 20'000 / (blocks * blocks * blocks));
  RoutedCircuits best = ExchangeSearch(demand, ports, start).run(tries, enough);
  return best.plan.busiest < start.plan.busiest * (1 - 1e-6) ? best : start;
}

}  // namespace podsim
