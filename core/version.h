// The version of this build of podsim.
#pragma once

#include <string_view>

namespace podsim {

std::string_view version();

}  // namespace podsim
