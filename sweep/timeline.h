// When each stage of one run began and ended, on a track for the chips that take part in it. Stages that overlap get
// further tracks for the same chips, so no two spans of a track overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sweep/row.h"

namespace podsim {

struct RunTimeline {
  /// Past these, the shortest stages and then those that find no free track are left out.
  static constexpr std::size_t most_spans = 100'000;
  static constexpr std::size_t most_tracks = 10'000;

  /// Of no length, it marks a moment.
  struct Span {
    std::string name;
    std::string_view kind;
    std::int64_t start_ns = 0;
    std::int64_t end_ns = 0;
    std::string bottleneck;
    std::uint64_t message_bytes = 0;
  };

  struct Track {
    std::string name;
    std::vector<Span> spans;  // in order
  };

  /// The run as a whole, or one of its jobs.
  struct Section {
    std::string name;
    std::vector<Track> tracks;
  };

  std::vector<Section> sections;  // none if the run could not finish
  std::size_t left_out = 0;
};

/// The results are those of one point, with their detail.
RunTimeline timeline_of(const Point& point, const Fabric& fabric, std::span<const RowResult> results);

std::string describe_left_out(const RunTimeline& timeline);

}  // namespace podsim
