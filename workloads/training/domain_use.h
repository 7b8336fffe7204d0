// How many chips of each domain a training step uses, so that its groups lie within domains. docs/layouts.md gives the
// rule.
#pragma once

#include <cstdint>
#include <string>

#include "settings/point.h"
#include "topology/blueprint.h"

namespace podsim::training {

/// Returns the chips that one domain could hold.
std::uint32_t domain_capacity(const Blueprint& blueprint);

/// Returns the ranks to put in each domain for the point's layout, or 0 to fill the domains.
std::uint32_t default_ranks_per_domain(const Point& point, const Hardware& hardware);

/// Returns a warning if a group that would fit in a domain of `capacity` chips straddles two, or else nothing.
std::string straddling_warning(const Point& point, std::uint32_t ranks, std::uint32_t ranks_per_domain,
                               std::uint32_t capacity);

}  // namespace podsim::training
