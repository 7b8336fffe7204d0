// When each stage of one run began and ended, for `--trace`. A stage goes on a track for the chips that take part in
// it. Stages that overlap get further tracks for the same chips, so no two spans of a track overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/point_run.h"

namespace podsim {

struct RunTimeline {
  /// Past these limits, the shortest stages and then those that find no free track are left out.
  static constexpr std::size_t most_spans = 100'000;
  static constexpr std::size_t most_tracks = 10'000;

  /// A stage, a fault or a whole run. A span of no length marks a moment.
  struct Span {
    std::string name;
    std::string_view kind;  // the viewer's category: "ring", "delay", "fault" and so on
    std::int64_t start_ns = 0;
    std::int64_t end_ns = 0;
    std::string bottleneck;           // empty unless the span sends something
    std::uint64_t message_bytes = 0;  // of each of the stage's messages
  };

  /// One line of the viewer.
  struct Track {
    std::string name;
    std::vector<Span> spans;  // in order of time
  };

  /// The tracks of the run as a whole, or those of one of several rows that ran together.
  struct Section {
    std::string name;
    std::vector<Track> tracks;
  };

  std::vector<Section> sections;  // none if the run could not finish
  std::size_t left_out = 0;       // spans that were past the limits
};

/// The run must have its detail.
RunTimeline timeline_of(const Point& point, const Fabric& fabric, const PointRun& run);

/// Returns a sentence that says how many spans were left out, and why.
std::string describe_left_out(const RunTimeline& timeline);

}  // namespace podsim
