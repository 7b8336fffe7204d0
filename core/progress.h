#pragma once

#include <functional>

namespace podsim {

/// Hears the share of the work that is done, from one thread at a time. It stops the work by throwing. May be empty.
using Progress = std::function<void(double)>;

}  // namespace podsim
