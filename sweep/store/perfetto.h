// Writes a timeline in the Chrome trace format, which Perfetto opens. A section becomes a process, and a track a
// thread.
#pragma once

#include <filesystem>

#include "sweep/timeline.h"

namespace podsim {

/// Throws an InputError if `write_timeline` could not put a file there.
void check_timeline_path(const std::filesystem::path& path, bool replace);

/// The file appears whole or not at all. A failure is a RunError.
void write_timeline(const std::filesystem::path& path, bool replace, const RunTimeline& timeline);

}  // namespace podsim
