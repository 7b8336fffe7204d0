// The loads that a schedule puts on links and on chips' send rates, and the prices by which a search evens them out.
//
// The search minimises the sum of exp(steepness x load / busiest load) over all resources. As the steepness grows, that
// comes to minimising the busiest load. Each term is also its resource's price.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

namespace podsim::synthesis {

/// How long one byte of a connection keeps a resource busy.
struct ResourceUse {
  std::uint32_t resource;
  float nanoseconds;
};

using Uses = std::span<const ResourceUse>;

/// A load is in nanoseconds for each byte of one piece.
class Resources {
 public:
  /// Returns the resource of a link or a send rate. They are numbered as they are first asked for, so that a small job
  /// on a large fabric has few.
  std::uint32_t number_of(std::size_t constraint);

  /// Sets all prices anew, so that the busiest resource costs 1.
  void set_steepness(double steepness);

  /// Doubles every load, for when each piece has been cut in two.
  void double_loads();

  double busiest() const { return loads_.empty() ? 0 : std::ranges::max(loads_); }
  double total_price() const;

  /// Returns how many of its largest uses make up the load of a typical resource among the busiest.
  double fineness() const;

  /// The uses that have been priced so far. It measures a search's work without a clock.
  std::uint64_t work() const { return work_; }

  /// Adds a connection, or removes it if `sign` is -1. Returns the exact change of the objective.
  double shift(Uses uses, double sign) {
    work_ += 4 * uses.size();
    double change = sign * toll(uses);
    for (const ResourceUse& use : uses) {
      const double load = loads_[use.resource] += sign * use.nanoseconds;
      const double price = std::exp(std::min(scale_ * (load - reference_), most_exponent));
      change += price - prices_[use.resource] + sign * least_price * scale_ * use.nanoseconds;
      prices_[use.resource] = price;
      largest_uses_[use.resource] = std::max(largest_uses_[use.resource], use.nanoseconds);
    }
    return change;
  }

  /// Returns nearly what `shift` would for adding the connection.
  double cost_to_add(Uses uses) {
    return priced(uses, [](double step) { return step < 2 ? step * (1 + step / 2 * (1 + step / 3)) : grown(step); });
  }

  /// Returns the objective's slope for the connection. Adding it costs more than this, and removing it saves less.
  double slope(Uses uses) {
    return priced(uses, [](double step) { return step; });
  }

  /// Whether the connection uses a resource that is nearly as busy as the busiest.
  bool is_contested(Uses uses) const {
    return std::ranges::any_of(uses, [&](const ResourceUse& use) { return prices_[use.resource] > 10 * least_price; });
  }

 private:
  static constexpr double least_price = 1e-4;  // keeps idle links from being free, which would let paths wander
  static constexpr double most_exponent = 200;

  static double grown(double step) { return std::exp(std::min(step, most_exponent)); }

  /// What a connection costs by itself, so that a chip relays only where that helps.
  double toll(Uses uses) const { return uses.empty() ? 0 : 30 * least_price * scale_ * uses.front().nanoseconds; }

  template <typename Growth>
  double priced(Uses uses, const Growth& growth) {
    work_ += 4 + uses.size();
    double cost = toll(uses);
    for (const ResourceUse& use : uses) {
      const double step = scale_ * use.nanoseconds;
      cost += prices_[use.resource] * growth(step) + least_price * step;
    }
    return cost;
  }

  std::unordered_map<std::size_t, std::uint32_t> numbers_;
  std::vector<double> loads_;  // by resource, as are the next two
  std::vector<double> prices_;
  std::vector<float> largest_uses_;
  double reference_ = 0;  // the load that costs 1
  double scale_ = 0;      // the steepness divided by `reference_`
  std::uint64_t work_ = 0;
};

}  // namespace podsim::synthesis
