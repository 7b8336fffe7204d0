// When each stream will have sent its last byte. Streams that always have one rate share a clock, which counts the
// bytes that each has sent. A new rate then moves one entry of a heap, and not one for each stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "engine/flow/indexed_heap.h"

namespace podsim {

/// Streams and clocks have small numbers of the caller's choice. Time must not go back from one call to the next.
class StreamClocks {
 public:
  bool empty() const { return stops_.empty(); }

  /// Returns when the next stream stops, or infinity.
  double next_stop_s() const { return stops_.least(); }
  std::uint32_t next_to_stop() const { return clocks_[stops_.top().id].marks.front().stream; }

  /// Puts a stream that is on no clock onto one, and sets that clock's rate.
  void add(std::uint32_t stream, std::uint32_t clock_id, double bytes, double rate, double now_s) {
    if (stream >= places_.size()) places_.resize(stream + 1);
    if (clock_id >= clocks_.size()) clocks_.resize(clock_id + 1);
    Clock& clock = clocks_[clock_id];
    // Starting again from 0 keeps the readings precise.
    clock.reading = clock.streams++ == 0 ? 0 : clock.reading_at(now_s);
    clock.since_s = now_s;
    clock.rate = rate;
    Place& place = places_[stream];
    place = {clock.reading + bytes, clock_id, place.version};
    clock.marks.push_back({place.reading, stream, place.version});
    std::push_heap(clock.marks.begin(), clock.marks.end(), std::greater());
    schedule(clock_id);
  }

  /// Takes a stream off its clock, and returns the bytes that it has left. Returns `otherwise` if it is on none.
  double take(std::uint32_t stream, double now_s, double otherwise) {
    if (stream >= places_.size() || places_[stream].clock == no_clock) return otherwise;
    Place& place = places_[stream];
    const std::uint32_t clock_id = std::exchange(place.clock, no_clock);
    ++place.version;
    Clock& clock = clocks_[clock_id];
    const auto has_left = [&](const Mark& mark) { return places_[mark.stream].version != mark.version; };
    if (--clock.streams * 4 < clock.marks.size()) {
      std::erase_if(clock.marks, has_left);
      std::make_heap(clock.marks.begin(), clock.marks.end(), std::greater());
    }
    for (; !clock.marks.empty() && has_left(clock.marks.front()); clock.marks.pop_back())
      std::pop_heap(clock.marks.begin(), clock.marks.end(), std::greater());
    schedule(clock_id);
    return std::max(0.0, place.reading - clock.reading_at(now_s));
  }

  void set_rate(std::uint32_t clock_id, double rate, double now_s) {
    if (clock_id >= clocks_.size() || clocks_[clock_id].streams == 0) return;
    Clock& clock = clocks_[clock_id];
    clock.reading = clock.reading_at(now_s);
    clock.since_s = now_s;
    clock.rate = rate;
    schedule(clock_id);
  }

 private:
  static constexpr std::uint32_t no_clock = std::numeric_limits<std::uint32_t>::max();

  /// The reading at which a stream stops. It is void once the stream's version has moved on.
  struct Mark {
    double reading;
    std::uint32_t stream;
    std::uint32_t version;

    bool operator>(const Mark& other) const { return reading > other.reading; }
  };

  struct Clock {
    double reading = 0;  // at `since_s`
    double since_s = 0;
    double rate = 0;
    std::size_t streams = 0;
    std::vector<Mark> marks;  // a heap, whose first is never void

    double reading_at(double time_s) const { return reading + rate * (time_s - since_s); }
  };

  struct Place {
    double reading = 0;
    std::uint32_t clock = no_clock;
    std::uint32_t version = 0;
  };

  void schedule(std::uint32_t clock_id) {
    const Clock& clock = clocks_[clock_id];
    if (clock.marks.empty()) {
      stops_.erase(clock_id);
    } else {
      stops_.set(clock_id, clock.since_s + std::max(0.0, clock.marks.front().reading - clock.reading) / clock.rate);
    }
  }

  std::vector<Clock> clocks_;
  std::vector<Place> places_;  // by stream
  IndexedHeap stops_;          // the clocks that have streams, by when the first of those stops
};

}  // namespace podsim
