#include "topology/ocs/goodput.h"

#include <cmath>
#include <vector>

namespace podsim {

Goodput goodput(const CubePod& pod, std::uint32_t slice_cubes, double host_availability) {
  const std::uint32_t hosts = pod.chips_per_cube() / pod.ocs().chips_per_host;
  const double healthy = std::pow(host_availability, hosts);
  std::vector<double> chances{1};  // of each count of healthy cubes, adding one cube at a time
  for (std::uint32_t cube = 0; cube < pod.cubes(); ++cube) {
    chances.push_back(0);
    for (std::size_t count = cube + 1; count > 0; --count) {
      chances[count] = chances[count] * (1 - healthy) + chances[count - 1] * healthy;
    }
    chances[0] *= 1 - healthy;
  }
  const auto share_in_slices = [&](std::uint32_t cubes) {
    return static_cast<double>(cubes - cubes % slice_cubes) / pod.cubes();
  };
  double with_ocs = 0;
  for (std::uint32_t count = 0; count <= pod.cubes(); ++count) with_ocs += chances[count] * share_in_slices(count);
  return {with_ocs, share_in_slices(pod.cubes()) * std::pow(healthy, slice_cubes)};
}

}  // namespace podsim
