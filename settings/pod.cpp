#include "settings/pod.h"

#include <algorithm>

#include "core/error.h"
#include "settings/system.h"
#include "topology/fault.h"

namespace podsim {

CubePod read_cube_pod(const Point& point) {
  const System system = read_system(point);
  return at_place(system.name, [&] { return CubePod(system.hardware.scale_up.value_or(ScaleUp{})); });
}

void check_slice_chips(const CubePod& pod, std::uint32_t chips, std::string_view origin) {
  const std::uint32_t cube = pod.chips_per_cube();
  if (chips % cube == 0 && chips <= pod.domain().chips) return;
  const std::uint32_t below = std::min(chips - chips % cube, pod.domain().chips);
  std::vector<std::string> nearest;
  if (below > 0) nearest.push_back(std::to_string(below));
  if (below < pod.domain().chips) nearest.push_back(std::to_string(below + cube));
  throw InputError("{}: {} chips are not 1 to {} whole cubes of {}; try {}", origin, chips, pod.cubes(), cube,
                   list_choices(nearest));
}

Settings slice_settings(const CubePod& pod, const PodState& state, const Slice& slice) {
  const std::string origin = fmt::format("slice {}", quote(slice.name));
  for (const Cube cube : slice.cubes) {
    if (!state.down.cubes.contains(cube)) continue;
    throw InputError("{} is on cube {}, which is down; `podsim ocs plan --from FILE -o FILE` moves it to a spare",
                     origin, cube);
  }
  Settings settings{{"slice", {{slice.name}, origin}},
                    {"shape", {{format_shape(slice.shape.shape)}, origin}},
                    {"twist", {{slice.shape.twist ? "true" : "false"}, origin}},
                    {"faults", {{}, origin}}};
  for (const ChipLink& link : missing_links(pod, state, slice)) settings["faults"].values.push_back(format_fault(link));
  return settings;
}

}  // namespace podsim
