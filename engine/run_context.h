// How a simulation may use the computer that it runs on. Nothing here changes a result.
#pragma once

#include <cstddef>
#include <optional>

#include "core/parallel.h"
#include "core/progress.h"

namespace podsim {

struct RunContext {
  std::optional<int> threads;  // if absent, as many as help
  bool detail = false;         // whether to record each link's load and each rank's finish time
  Progress progress;

  int threads_or_all() const { return threads.value_or(available_threads()); }

  /// Returns the context for side work, such as trying algorithms: it records no detail and does not advance the
  /// progress, but can still be stopped. The result refers to this context.
  RunContext aside() const {
    if (!progress) return {threads};
    return {threads, false, [this](double) { progress(0); }};
  }

  /// Returns the context for the `index`-th of `count` equal parts of the work. The result refers to this context.
  RunContext part(std::size_t index, std::size_t count) const {
    if (!progress) return {threads, detail};
    return {threads, detail, [this, index, count](double share) {
              progress((static_cast<double>(index) + share) / static_cast<double>(count));
            }};
  }
};

}  // namespace podsim
