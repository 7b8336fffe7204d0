// The number of connections on each link, which networks add up for the flow engine.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "topology/link.h"

namespace podsim {

/// The connections that cross one link.
struct LinkLoad {
  LinkId link;
  double connections;  // a connection that is split over several paths counts in fractions
};

/// The loads that many connections each put on the same links, such as those between two pods of a damaged Clos.
struct LoadPattern {
  std::vector<LinkLoad> links;                              // for one connection
  Bandwidth rate{std::numeric_limits<double>::infinity()};  // the most that those links allow one connection
};

/// The connections that follow one pattern.
struct PatternLoad {
  const LoadPattern* pattern;
  double connections;
};

/// Adds up how many connections cross each link. A Load can be reused, and each use then costs only as much as the
/// links that it touches. It also carries what a network needs while it adds: a seed, a thread count and a way to stop.
class Load {
 public:
  Load(std::size_t links, std::uint64_t seed, int threads) : connections_(links), seed_(seed), threads_(threads) {}

  void add(LinkId link, double connections) { add_unweighted(link, connections * weight_); }

  /// Adds connections that follow a pattern. Its links are visited once, by `take`, so it must live until then.
  void add(const LoadPattern& pattern, double connections) {
    if (connections * weight_ == 0) return;
    const auto index = pattern_indices_.try_emplace(&pattern, patterns_.size());
    if (index.second) patterns_.push_back({&pattern, 0});
    patterns_[index.first->second].connections += connections * weight_;
  }

  /// Returns the patterns that were added, and forgets them.
  std::vector<PatternLoad> take_patterns() {
    for (const PatternLoad& on : patterns_) pattern_indices_.erase(on.pattern);
    return std::exchange(patterns_, {});
  }

  /// Sets the factor by which later calls of `add` are multiplied.
  void set_weight(double weight) { weight_ = weight; }

  /// Calls `action` with the weight multiplied by `factor`, and returns its result.
  template <typename Action>
  auto scaled(double factor, const Action& action) {
    const double before = std::exchange(weight_, weight_ * factor);
    const auto result = action();
    weight_ = before;
    return result;
  }

  /// Forgets all that a calculation had added and set before it threw an exception.
  void reset(std::uint64_t seed) {
    take();
    weight_ = 1;
    seed_ = seed;
  }

  /// Returns the loaded links and resets every link to zero. If they are many they come in order of id, which spares
  /// later passes their cache misses.
  std::vector<LinkLoad> take() {
    for (const PatternLoad& each : take_patterns()) {
      for (const LinkLoad& on : each.pattern->links) add_unweighted(on.link, on.connections * each.connections);
    }
    std::vector<LinkLoad> loads;
    loads.reserve(touched_.size());
    if (touched_.size() * 32 >= connections_.size()) {
      touched_.clear();
      for (LinkId link = 0; link < connections_.size(); ++link) {
        if (connections_[link] != 0) touched_.push_back(link);
      }
    }
    for (const LinkId link : touched_) loads.push_back({link, std::exchange(connections_[link], 0)});
    touched_.clear();
    return loads;
  }

  /// Returns the seed of ECMP's hashes.
  std::uint64_t seed() const { return seed_; }
  void set_seed(std::uint64_t seed) { seed_ = seed; }
  int threads() const { return threads_; }
  /// Long loops call this now and then, so that the work can be stopped.
  void poll() const {
    if (on_poll_) on_poll_();
  }
  void set_poll(std::function<void()> on_poll) { on_poll_ = std::move(on_poll); }

  /// Returns whether any load was drawn from a distribution instead of being counted.
  bool approximate() const { return approximate_; }
  void mark_approximate() { approximate_ = true; }

  /// Returns how often a link's load has been added to. Tests guard the growth of the networks' work by this.
  std::uint64_t additions() const { return additions_; }

 private:
  void add_unweighted(LinkId link, double connections) {
    ++additions_;
    if (connections == 0) return;
    if (connections_[link] == 0) touched_.push_back(link);
    connections_[link] += connections;
  }

  std::vector<double> connections_;    // indexed by link
  std::vector<LinkId> touched_;        // the links whose load is not zero
  std::vector<PatternLoad> patterns_;  // in the order in which they were first added
  std::unordered_map<const LoadPattern*, std::size_t> pattern_indices_;
  double weight_ = 1;
  std::uint64_t additions_ = 0;
  std::uint64_t seed_;
  int threads_;
  bool approximate_ = false;
  std::function<void()> on_poll_;
};

}  // namespace podsim
