#include "studies/ocs/ocs_study.h"

#include "core/error.h"
#include "core/quantity.h"
#include "settings/system.h"
#include "sweep/results.h"
#include "topology/ocs/goodput.h"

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

Table goodput_table(const std::vector<Settings>& systems) {
  std::vector<Settings> filled = systems;
  for (Settings& system : filled) {
    const CubePod pod = read_cube_pod(Point(system));
    Setting sizes{{}, "--ranks"};
    for (std::uint32_t cubes = 1; cubes <= pod.cubes(); cubes *= 2) {
      sizes.values.push_back(std::to_string(cubes * pod.chips_per_cube()));
    }
    system.try_emplace("ranks", sizes);
    system.try_emplace("host_availability", Setting{{"0.99", "0.995", "0.999"}, "--host-availability"});
  }
  const Sweep sweep(std::move(filled));
  Table table;
  for (std::size_t row = 0; row < sweep.rows(); ++row) {
    const Point point = sweep.point(row);
    const CubePod pod = read_cube_pod(point);
    const std::uint32_t chips = point.small_count("ranks");
    check_slice_chips(pod, chips, point.origin("ranks"));
    for (const std::string& availability : point.list("host_availability")) {
      const Goodput shares = goodput(pod, chips / pod.chips_per_cube(), parse_number(availability));
      std::vector<Field> fields{{"system", std::string(point.text("name"))}};
      add_swept_keys(sweep, point, fields);
      fields.insert(fields.end(), {{"ranks", std::int64_t{chips}, "1"},
                                   {"host_availability", parse_number(availability), "1"},
                                   {"goodput_ocs", shares.with_ocs, "1"},
                                   {"goodput_static", shares.wired, "1"}});
      table.add_row(std::move(fields));
    }
  }
  return table;
}

}  // namespace podsim
