// The keys of a scale-out network that only the packet engine reads: its transport, PFC, buffers, loss and DCQCN.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "settings/point.h"
#include "topology/fabric.h"

namespace podsim {

/// The value of scale_out.flow_control. On an imported graph its default is "credits", which cannot deadlock.
std::string_view flow_control_of(const Point& point);

/// `nic_rate` scales DCQCN's defaults. Throws an InputError if two thresholds are in the wrong order.
Roce read_roce(const Point& point, Bandwidth nic_rate);

/// Returns nothing if the transport is RoCE.
std::optional<UltraEthernet> read_ultra_ethernet(const Point& point);

/// Returns warnings of buffers that are too small for the packet engine to run at full rate, or without loss, and of
/// REPS without its transport. Throws an InputError if a switch cannot hold its headroom at all.
std::vector<std::string> check_buffers(const Fabric& fabric);

}  // namespace podsim
