// Paths through every chip of each domain, for rings and trees that cross domains. Each follows one of the domain's
// cycles and opens it at a different chip, so that each has its own NIC.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/domain_cycles.h"

namespace podsim {

class DomainPaths {
 public:
  /// Opens the cycles at as many chips as keep the paths within `most`, but at least at one.
  DomainPaths(const GroupLayout& layout, std::uint32_t most);

  /// As many as load all links and NICs alike, but no more than `wanted`. The first few already differ in both.
  std::uint32_t count(std::uint64_t wanted) const;

  /// Every member, domain by domain. With `alternate`, every other domain is walked backwards.
  std::vector<Chip> members(std::uint32_t path, bool alternate) const;

 private:
  std::vector<Chip> through_domain(const DomainCycles& cycles, std::uint32_t path) const;

  std::uint32_t domains_;
  std::uint32_t domain_chips_;
  DomainCycles full_;
  DomainCycles last_;
  std::uint32_t openings_;
};

}  // namespace podsim
