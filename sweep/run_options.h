// What the caller of a sweep gives it besides the study. Nothing here changes a result.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/progress.h"
#include "settings/point.h"

namespace podsim {

struct RunOptions {
  std::optional<int> threads;  // if absent, as many as help
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  Progress progress;          // may be empty
  bool is_ocs_study = false;  // the sweep is part of a study of `podsim ocs`, which reads keys that no row does
};

/// Returns the point's key `threads`, or nothing if it is not set.
inline std::optional<int> threads_of(const Point& point) {
  return point.has("threads") ? std::optional(static_cast<int>(point.count("threads"))) : std::nullopt;
}

}  // namespace podsim
