// Finds the keys that a user set in vain, from what each key's entry says of when it applies.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "settings/key_use.h"
#include "settings/point.h"
#include "topology/blueprint.h"

namespace podsim {

/// Whether a key means anything with the kinds of network that the point's system has.
bool applies(const Key& key, const Point& point);

/// Returns a warning for each key that the user set although it does not apply.
std::vector<std::string> inapplicable_keys(const Point& point);

/// Collects the keys that apply, but change nothing on any fabric of a sweep: a rail count without rails, a buffer size
/// without the packet engine, or a chip's speed in a collective.
class UnusedKeys {
 public:
  /// Takes note of one fabric, and of a point that runs on it.
  void add(const Point& point, const Blueprint& blueprint, WorkloadUse use);

  std::vector<std::string> warnings() const;

 private:
  /// By a setting's origin, why it has changed nothing so far. The reason is empty once it has changed something.
  std::map<std::string, std::string_view> reasons_;
};

}  // namespace podsim
