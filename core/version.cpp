#include "core/version.h"

namespace podsim {

std::string_view version() { return PODSIM_VERSION; }

}  // namespace podsim
