// A timeline in the Chrome trace format, which Perfetto opens. A section is a process, and a track a thread.
#pragma once

#include <filesystem>

#include "sweep/timeline.h"

namespace podsim {

/// Throws an InputError if `write_trace` could not put a file there.
void check_trace_path(const std::filesystem::path& path, bool replace);

/// The file appears whole or not at all. A failure is a RunError.
void write_trace(const std::filesystem::path& path, bool replace, const RunTimeline& timeline);

}  // namespace podsim
