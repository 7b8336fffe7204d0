// The events that a node schedules for itself within the window that is being run.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace podsim {

/// A sorted list of values of DueEvent::order. It lies between two sentinels, 0 and `none`, so that neither `first` nor
/// the search for a place has to test for an end.
class Agenda {
 public:
  static constexpr std::uint64_t none = std::numeric_limits<std::uint64_t>::max();

  Agenda() { clear(); }
  Agenda(const Agenda&) = delete;
  Agenda(Agenda&&) = default;
  Agenda& operator=(const Agenda&) = delete;
  Agenda& operator=(Agenda&&) = default;
  ~Agenda() = default;

  /// The earliest event, or `none`.
  std::uint64_t first() const { return *first_; }

  std::uint64_t pop() { return std::exchange(*first_++, 0); }

  /// Most events are later than all that are pending. The others are mostly early, such as the end of a short packet,
  /// and take the place of one that has been popped.
  [[gnu::always_inline]] void insert(std::uint64_t order) {
    if (order < end_[-1] && first_ != &orders_[1] && order < first_[(end_ - first_) / 2]) {
      std::uint64_t* place = --first_;
      for (; place[1] < order; ++place) *place = place[1];
      *place = order;
      return;
    }
    if (end_ == &orders_.back()) [[unlikely]]
      grow();
    std::uint64_t* place = end_++;
    place[1] = none;
    for (; place[-1] > order; --place) *place = place[-1];
    *place = order;
  }

  /// Empties the list, and reuses the places of the events that have been popped.
  void clear() {
    first_ = end_ = &orders_[1];
    *end_ = none;
  }

 private:
  [[gnu::noinline]] void grow() {
    const std::ptrdiff_t first = first_ - orders_.data();
    const std::ptrdiff_t end = end_ - orders_.data();
    orders_.resize(2 * orders_.size());
    first_ = orders_.data() + first;
    end_ = orders_.data() + end;
  }

  std::vector<std::uint64_t> orders_ = std::vector<std::uint64_t>(2);
  std::uint64_t* first_ = nullptr;
  std::uint64_t* end_ = nullptr;  // the place of the sentinel `none`
};

}  // namespace podsim
