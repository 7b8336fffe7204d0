// The callback through which long work reports its progress.
#pragma once

#include <functional>

namespace podsim {

/// Receives the share of the work that is done, from 0 to 1, from one thread at a time. The callback cancels the work
/// by throwing. An empty function means that nobody is listening.
using Progress = std::function<void(double)>;

}  // namespace podsim
