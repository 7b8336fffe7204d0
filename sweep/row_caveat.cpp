#include "sweep/row_caveat.h"

#include <algorithm>

#include "engine/packet/link/switch_buffers.h"

namespace podsim {

std::string_view caveat_of_row(const Blueprint& blueprint, const std::vector<Field>& fields) {
  const auto& network = blueprint.hardware.scale_out;
  if (!network || network->flow_control() != FlowControl::pfc || network->sprays()) return "";
  const auto cell = [&](std::string_view column) { return std::ranges::find(fields, column, &Field::name)->cell; };
  const std::string bottleneck = to_text(cell("bottleneck"));
  // Other collectives send in rounds or chunks, which limit what can queue.
  const std::string collective = to_text(cell("collective"));
  const bool sends_at_once =
      collective == "all-to-all" || collective == "send-recv" || !to_text(cell("traffic")).empty();
  if (to_text(cell("engine")) != "flow" || !sends_at_once || (bottleneck != "leaf-spine" && bottleneck != "spine-core"))
    return "";
  // What the busiest link still has to send when an even load would have ended is what has queued up for it.
  const double queued =
      (to_number(cell("time_s")) - to_number(cell("bound_s"))) * network->cable.bandwidth.bytes_per_second;
  return queued > queue_that_pauses(*network) ? caveat_pauses : "";
}

}  // namespace podsim
