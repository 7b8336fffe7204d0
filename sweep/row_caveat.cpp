#include "sweep/row_caveat.h"

#include <algorithm>

#include "engine/packet/link/switch_buffers.h"

namespace podsim {

std::string_view caveat_of_row(const Blueprint& blueprint, const std::vector<Field>& fields) {
  const auto& network = blueprint.hardware.scale_out;
  if (!network || network->flow_control() != FlowControl::pfc || network->sprays()) return "";
  const auto cell = [&](std::string_view column) { return std::ranges::find(fields, column, &Field::name)->cell; };
  const std::string bottleneck = to_text(cell("bottleneck"));
  if (to_text(cell("engine")) != "flow" || to_text(cell("collective")) != "all-to-all" ||
      (bottleneck != "leaf-spine" && bottleneck != "spine-core"))
    return "";
  // What the busiest link still has to send when an even load would have ended is what has queued up for it.
  const double queued =
      (to_number(cell("time_s")) - to_number(cell("bound_s"))) * network->cable.bandwidth.bytes_per_second;
  return queued > queue_that_pauses(*network) ? caveat_pauses : "";
}

}  // namespace podsim
