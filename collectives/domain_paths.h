// Paths through every chip of each domain, for rings and trees that cross domains. Each path follows one of the
// domain's cycles, cut open at some chip. Different paths open at different chips, so that they leave by different
// NICs.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/domain_cycles.h"

namespace podsim {

/// The paths of one group, numbered from 0.
class DomainPaths {
 public:
  /// Opens each cycle at as many chips as keeps the number of paths within `most`, but at one chip at least.
  DomainPaths(const GroupLayout& layout, std::uint32_t most);

  /// How many paths to use: enough to load all links and NICs alike, but at most `wanted` and at least one. Even the
  /// first few paths differ in both their links and their NICs.
  std::uint32_t count(std::uint64_t wanted) const;

  /// Every member of the group in the order of one path, domain by domain. With `alternate`, every other domain is
  /// walked backwards.
  std::vector<Chip> members(std::uint32_t path, bool alternate) const;

 private:
  std::vector<Chip> through_domain(const DomainCycles& cycles, std::uint32_t path) const;

  std::uint32_t domains_;
  std::uint32_t domain_chips_;
  DomainCycles full_;       // the cycles of a full domain
  DomainCycles last_;       // the cycles of the last domain, which may have fewer chips
  std::uint32_t openings_;  // at how many chips each cycle is opened
};

}  // namespace podsim
