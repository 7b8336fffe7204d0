#include "topology/engineering/path_balancing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace podsim {
namespace {

constexpr double steepness = 10;
constexpr double wanted_gap = 1.005;
constexpr int most_sweeps = 400;
constexpr int most_sweeps_between_updates = 10;
constexpr double balanced_gap = 1.05;

// The mean price is 1. A hop costs a little more, so that transit is avoided where it gains nothing. A multiplier has a
// floor, so that it can grow back quickly.
constexpr double hop_price = 3e-3;
constexpr double least_multiplier = 3e-4;
constexpr double no_link_price = std::numeric_limits<double>::infinity();

class PathBalancer {
 public:
  explicit PathBalancer(const PathProblem& problem)
      : problem_(problem),
        blocks_(problem.blocks()),
        weights_(problem.demand.values().size()),
        limits_(blocks_),
        slopes_(blocks_),
        levels_(blocks_),
        prices_(blocks_),
        prices_into_(blocks_),
        block_levels_(blocks_),
        block_use_(blocks_) {
    for_each_ordered_pair(blocks_, [&](std::uint32_t from, std::uint32_t to) {
      prices_(from, to) = prices_into_(to, from) = no_link_price;
      if (problem.demand(from, to) == 0) return;
      weights_[from * blocks_ + to] = {{first_path(from, to), 1}};
    });
    loads_ = loads_of(problem.demand, weights_);
    time_ = problem.time_of(loads_);
    for_each_ordered_pair(blocks_, [&](std::uint32_t from, std::uint32_t to) {
      if (is_free()) block_use_[from] += limits_(from, to) = std::max(loads_(from, to), loads_(to, from));
    });
  }

  PathSolution solve() {
    PathSolution best{weights_, {}, problem_.block_bound()};
    double best_time = time_;
    update_multipliers();
    int since_update = 0;
    for (int sweep = 1; sweep <= most_sweeps && best_time > best.bound * wanted_gap; ++sweep) {
      for_each_ordered_pair(blocks_, [&](std::uint32_t from, std::uint32_t to) {
        const std::vector<BlockPath>& paths = weights_[from * blocks_ + to];
        for (std::size_t move = 0; move < paths.size() && move_bytes(from, to);) ++move;
        if (is_free()) move_circuits(from, to);
      });
      if (const double time = problem_.time_of(loads_); time < best_time * (1 - 2e-4)) {
        best_time = time;
        best.weights = weights_;
      }
      if (++since_update < most_sweeps_between_updates && !is_balanced()) continue;
      since_update = 0;
      best.bound = std::max(best.bound, lower_bound());
      follow_prices();
      update_multipliers();
    }
    if (!is_free()) return_to_direct(best.weights, best_time);
    return best;
  }

 private:
  bool is_free() const { return problem_.capacities == nullptr; }
  double capacity(std::uint32_t from, std::uint32_t to) const { return (*problem_.capacities)(from, to); }
  double block_price(std::uint32_t block) const { return std::exp(block_levels_[block]); }

  /// The direct path, or else the widest.
  std::uint32_t first_path(std::uint32_t from, std::uint32_t to) const {
    if (problem_.has_link(from, to)) return to;
    const auto width = [&](std::uint32_t next) { return std::min(capacity(from, next), capacity(next, to)); };
    std::uint32_t widest = from;
    for (std::uint32_t step = 0; step < blocks_; ++step) {
      if (const std::uint32_t next = (from + to + step) % blocks_; width(next) > width(widest)) widest = next;
    }
    return widest;
  }

  /// A level is the logarithm of a price.
  void set_level(std::uint32_t from, std::uint32_t to, double level) {
    levels_(from, to) = level;
    prices_(from, to) = prices_into_(to, from) = hop_price + std::exp(std::min(level, 300.0));
  }

  /// Takes the prices as the new multipliers.
  void update_multipliers() {
    const double floor = std::log(least_multiplier);
    for_each_ordered_pair(blocks_, [&](std::uint32_t from, std::uint32_t to) {
      if (!problem_.has_link(from, to)) return;
      if (!is_free()) limits_(from, to) = time_ * capacity(from, to);
      slopes_(from, to) = steepness / std::max(limits_(from, to), is_free() ? time_ / blocks_ : 0);
      set_level(from, to,
                std::max(levels_(from, to), floor) + slopes_(from, to) * (loads_(from, to) - limits_(from, to)));
    });
    for (std::uint32_t block = 0; is_free() && block < blocks_; ++block)
      block_levels_[block] = std::max(block_levels_[block], floor) + steepness * (block_use_[block] / time_ - 1);
  }

  /// Moves t to where the mean price is 1.
  void follow_prices() {
    double sum = 0;
    double all = 0;
    for_each_ordered_pair(blocks_, [&](std::uint32_t from, std::uint32_t to) {
      if (!problem_.has_link(from, to)) return;
      all += is_free() ? 1 : capacity(from, to);
      if (!is_free()) sum += capacity(from, to) * (prices_(from, to) - hop_price);
    });
    for (std::uint32_t block = 0; is_free() && block < blocks_; ++block) sum += block_price(block) * (blocks_ - 1);
    const double excess = std::log(std::max(sum / all, 1e-30));
    time_ *= std::exp(std::clamp(excess / steepness, -0.3, 0.3));
    for (double& level : is_free() ? std::span(block_levels_) : levels_.values()) level -= excess;
  }

  double path_price(std::uint32_t from, std::uint32_t next, std::uint32_t to) const {
    return prices_(from, next) + prices_into_(to, next);  // the diagonals are zero
  }

  template <typename Visit>
  static void for_each_hop(std::uint32_t from, std::uint32_t next, std::uint32_t to, const Visit& visit) {
    visit(from, next);
    if (next != to) visit(next, to);
  }

  /// Returns the bytes that would make two paths cost the same, by a Newton step on the logarithms of their prices.
  double bytes_to_move(std::uint32_t from, std::uint32_t dear, std::uint32_t cheap, std::uint32_t to) const {
    const double dear_level = std::log(path_price(from, dear, to));
    double slope = 1e-300;
    for (const std::uint32_t next : {dear, cheap}) {
      for_each_hop(from, next, to, [&](std::uint32_t one, std::uint32_t other) {
        slope += slopes_(one, other) * (prices_(one, other) - hop_price) / path_price(from, next, to);
      });
    }
    double bytes = (dear_level - std::log(path_price(from, cheap, to))) / slope;
    for_each_hop(from, cheap, to, [&](std::uint32_t one, std::uint32_t other) {
      bytes = std::min(bytes, (dear_level - levels_(one, other)) / slopes_(one, other));
    });
    return bytes;
  }

  void add_load(std::uint32_t from, std::uint32_t next, std::uint32_t to, double bytes) {
    for_each_hop(from, next, to, [&](std::uint32_t one, std::uint32_t other) {
      loads_(one, other) += bytes;
      set_level(one, other, levels_(one, other) + slopes_(one, other) * bytes);
    });
  }

  /// Moves bytes from a pair's dearest path to its cheapest. Returns false if they cost about the same.
  bool move_bytes(std::uint32_t from, std::uint32_t to) {
    std::vector<BlockPath>& paths = weights_[from * blocks_ + to];
    if (paths.empty()) return false;
    std::uint32_t cheap = to;
    double least = prices_(from, to);
    for (std::uint32_t next = 0; next < blocks_; ++next) {
      if (const double price = path_price(from, next, to); price < least) {
        least = price;
        cheap = next;
      }
    }
    const auto dear =
        std::ranges::max_element(paths, {}, [&](BlockPath path) { return path_price(from, path.next, to); });
    if (path_price(from, dear->next, to) < least * 1.001) return false;

    const double demand = problem_.demand(from, to);
    const double weight = std::min(dear->weight, bytes_to_move(from, dear->next, cheap, to) / demand);
    add_load(from, dear->next, to, -weight * demand);
    add_load(from, cheap, to, weight * demand);
    dear->weight -= weight;
    if (dear->weight <= 0) paths.erase(dear);
    const auto taken = std::ranges::find(paths, cheap, &BlockPath::next);
    (taken == paths.end() ? paths.emplace_back(BlockPath{cheap, 0}) : *taken).weight += weight;
    return true;
  }

  /// Moves y to where its two links cost as much as its two blocks.
  void move_circuits(std::uint32_t one, std::uint32_t other) {
    const double links = std::max(prices_(one, other) + prices_(other, one) - 2 * hop_price, 1e-30);
    const double slope = slopes_(one, other);
    const double step = std::log(links / (block_price(one) + block_price(other))) / (slope + steepness / time_);
    const double change = std::max(step, -limits_(one, other));
    if (change == 0) return;
    limits_(other, one) = limits_(one, other) += change;
    set_level(one, other, levels_(one, other) - slope * change);
    set_level(other, one, levels_(other, one) - slope * change);
    for (const std::uint32_t block : {one, other}) {
      block_use_[block] += change;
      block_levels_[block] += steepness * change / time_;
    }
  }

  /// Returns whether the bytes pay little more than they would on their cheapest paths.
  bool is_balanced() const {
    const double paid =
        std::inner_product(loads_.values().begin(), loads_.values().end(), prices_.values().begin(), 0.0, std::plus(),
                           [](double load, double price) { return load > 0 ? load * price : 0; });
    return paid <= balanced_gap * cheapest_payment(problem_.demand, prices_);
  }

  double lower_bound() const {
    LinkPrices prices(blocks_);
    double income = 0;  // of the links or blocks, if all are full for a t of 1
    for_each_ordered_pair(blocks_, [&](std::uint32_t from, std::uint32_t to) {
      if (is_free()) {
        const double share = prices_(from, to) / (prices_(from, to) + prices_(to, from));
        prices(from, to) = share * (block_price(from) + block_price(to));
      } else if (problem_.has_link(from, to)) {
        // A link that is not full has no hop price in the dual of the plain problem.
        const double price = prices_(from, to);
        prices(from, to) = price > 2 * hop_price ? price : 0;
        income += prices(from, to) * capacity(from, to);
      } else {
        prices(from, to) = no_link_price;
      }
    });
    for (std::uint32_t block = 0; is_free() && block < blocks_; ++block) income += block_price(block);
    return income > 0 ? cheapest_payment(problem_.demand, prices) / income : 0;
  }

  /// Moves transit onto the direct links that have room within `time`.
  void return_to_direct(PathWeights& weights, double time) const {
    LinkLoads loads = loads_of(problem_.demand, weights);
    const auto move = [&](std::uint32_t from, std::uint32_t to) {
      std::vector<BlockPath>& paths = weights[from * blocks_ + to];
      const double demand = problem_.demand(from, to);
      double direct = 0;
      for (BlockPath& path : paths) {
        const double room = std::max(0.0, time * capacity(from, to) - loads(from, to)) / demand;
        const double weight = path.next == to ? path.weight : std::min(path.weight, room);
        for_each_hop(from, path.next, to,
                     [&](std::uint32_t one, std::uint32_t other) { loads(one, other) -= weight * demand; });
        loads(from, to) += weight * demand;
        path.weight -= weight;
        direct += weight;
      }
      paths.push_back({to, direct});
      std::erase_if(paths, [](BlockPath path) { return path.weight <= 0; });
    };
    for (int pass = 0; pass < 4; ++pass) for_each_ordered_pair(blocks_, move);
  }

  const PathProblem& problem_;
  std::uint32_t blocks_;
  PathWeights weights_;
  LinkLoads loads_;
  double time_ = 0;             // t, which the loads may still exceed
  LinkLoads limits_;            // t times the capacity, or y
  BlockMatrix<double> slopes_;  // how a link's level grows with its load
  BlockMatrix<double> levels_;
  LinkPrices prices_;       // with the hop price
  LinkPrices prices_into_;  // the same, transposed
  std::vector<double> block_levels_;
  std::vector<double> block_use_;  // the sum of a block's y
};

}  // namespace

PathSolution solve_by_multipliers(const PathProblem& problem) { return PathBalancer(problem).solve(); }

}  // namespace podsim
