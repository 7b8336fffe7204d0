// Turns a point's keys into a system's hardware and library, with the checks that involve more than one key.
#pragma once

#include <string>
#include <string_view>

#include "collectives/library_parameters.h"
#include "settings/point.h"
#include "topology/blueprint.h"
#include "topology/hardware.h"

namespace podsim {

/// A kind of cluster, before a rank count gives it a size.
struct System {
  std::string name;
  Hardware hardware;
  LibraryParameters library;
};

/// Throws an InputError if a key is missing, or contradicts another.
System read_system(const Point& point);

/// The same, with the library's rates for a fabric of that size (see `sized_library`).
System read_system(const Point& point, const Blueprint& blueprint);

/// Whether the point's system has a generator for the network of `table`, which is "scale_up" or "scale_out".
bool has_network(const Point& point, std::string_view table);

}  // namespace podsim
