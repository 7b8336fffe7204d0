// From settings to a system's hardware and library, with the checks that involve more than one key.
#pragma once

#include <string>
#include <vector>

#include "collectives/algorithms.h"
#include "settings/keys.h"
#include "settings/point.h"
#include "topology/blueprint.h"

namespace podsim {

struct System {
  std::string name;
  Hardware hardware;
  LibraryParameters library;
};

System read_system(const Point& point);

/// The system at the point's rank count, shape and twist.
Blueprint read_blueprint(const Point& point, const System& system);

/// Throws an InputError if a fault names something that is not there. Returns warnings.
std::vector<std::string> check_faults(const Point& point, const Blueprint& blueprint);

/// Whether a key of a system means anything with that system's kinds of network.
bool applies(const Key& key, const Point& point);

/// One message for each key that the user set in vain.
std::vector<std::string> idle_keys(const Point& point);

/// Why a key of the scale-out network changes nothing at this size, or nothing if it does.
std::string_view why_unused(std::string_view key, const Point& point, const Blueprint& blueprint);

}  // namespace podsim
