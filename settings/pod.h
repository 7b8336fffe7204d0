// A system as a pod of optically switched cubes, and a slice of that pod as settings.
#pragma once

#include "settings/point.h"
#include "topology/ocs/pod_state.h"

namespace podsim {

/// Throws an InputError, naming the system, if the point's system is not such a pod.
CubePod read_cube_pod(const Point& point);

/// Throws an InputError, starting with `origin`, unless a slice of whole cubes can have that many chips.
void check_slice_chips(const CubePod& pod, std::uint32_t chips, std::string_view origin);

/// Returns the keys that make a system into one slice of a pod: its shape and twist, and a fault for each link that its
/// circuits lack. With them, a row's `faults` column and its stored scenario are whole without the pod file.
Settings slice_settings(const CubePod& pod, const PodState& state, const Slice& slice);

}  // namespace podsim
