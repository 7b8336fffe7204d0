// The error for a connection between chips that dead links have left without a route.
#pragma once

#include "core/error.h"
#include "topology/fabric.h"

namespace podsim {

/// An engine may catch this error, and wait for a later state of the fabric.
class CutOff : public RunError {
 public:
  using RunError::RunError;
};

/// Throws a CutOff error that names the chips that are cut off from the largest connected part of a network. The
/// network is the chip's own domain if the tier is scale-up, and otherwise the scale-out network that its NIC is in.
[[noreturn]] void report_cut_off(const Fabric& fabric, Tier tier, Chip chip);

}  // namespace podsim
