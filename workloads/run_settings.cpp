#include "workloads/run_settings.h"

#include <algorithm>

#include "core/error.h"
#include "topology/fault.h"
#include "workloads/placement.h"

namespace podsim {

std::vector<Chip> RunSettings::chips_of_first(std::uint32_t ranks) const {
  std::vector<Chip> chips(ranks);
  for (std::uint32_t rank = 0; rank < ranks; ++rank) chips[rank] = chip_of(rank);
  return chips;
}

Names keys_of_every_row() { return {"placement", "engine", "seed", "trials", "no_fold", "fast_forward", "max_events"}; }

RunSettings read_run_settings(const Point& point, const Blueprint& blueprint) {
  RunSettings settings{.packets = point.text("engine") == "packet",
                       .may_fold = !point.flag("no_fold"),
                       .fast_forward = point.flag("fast_forward"),
                       .seed = point.count("seed"),
                       .max_events = point.count("max_events"),
                       .placement = read_placement(point, blueprint)};
  const std::size_t ranks = settings.placement.empty() ? blueprint.chips : settings.placement.size();
  for (const std::string& text : point.list("faults")) {
    if (!text.starts_with("rank:")) continue;  // a pod's slice may have thousands of the others
    const Fault fault = parse_fault(text);
    if (fault.rank >= ranks) {
      throw InputError("{} {}: there is no rank {}; the last is {}", point.origin("faults"), text, fault.rank,
                       ranks - 1);
    }
    Time& late = settings.late[settings.chip_of(fault.rank)];
    late = std::max(late, fault.time);
  }
  return settings;
}

}  // namespace podsim
