// The goodput of a pod whose hosts fail, with OCS and with static wiring.
#include "core/quantity.h"
#include "settings/pod.h"
#include "studies/ocs/ocs_studies.h"
#include "sweep/columns.h"
#include "topology/ocs/goodput.h"

namespace podsim {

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
