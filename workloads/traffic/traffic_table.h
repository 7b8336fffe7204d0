// A table of transfers, with the columns src, dst, bytes and optionally start_s.
#pragma once

#include <string>
#include <string_view>

#include "workloads/traffic/traffic.h"

namespace podsim {

Traffic parse_traffic(std::string_view text, const std::string& name);

/// In the plainest form, which reads back the same.
std::string format_traffic(const Traffic& traffic);

}  // namespace podsim
