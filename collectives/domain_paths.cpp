#include "collectives/domain_paths.h"

#include <algorithm>

namespace podsim {

DomainPaths::DomainPaths(const GroupLayout& layout, std::uint32_t most)
    : domains_(layout.domains()),
      domain_chips_(layout.domain_chips),
      full_(domain_cycles(layout, domain_chips_)),
      last_(layout.chips % domain_chips_ == 0 ? full_ : domain_cycles(layout, layout.chips % domain_chips_)),
      openings_(std::clamp(most / full_.count, 1U, domain_chips_)) {}

std::uint32_t DomainPaths::count(std::uint64_t wanted) const {
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(wanted, 1, std::uint64_t{full_.count} * openings_));
}

std::vector<Chip> DomainPaths::through_domain(const DomainCycles& cycles, std::uint32_t path) const {
  const std::uint32_t index = path % full_.count;
  const std::uint64_t opening = (path / full_.count + index * openings_ / full_.count) % openings_;
  std::vector<Chip> order = cycles.cycle(index % cycles.count);
  std::ranges::rotate(order,
                      order.begin() + static_cast<std::ptrdiff_t>(opening * domain_chips_ / openings_ % order.size()));
  return order;
}

std::vector<Chip> DomainPaths::members(std::uint32_t path, bool alternate) const {
  const std::vector<Chip> through_full = through_domain(full_, path);
  const std::vector<Chip> through_last = through_domain(last_, path);
  std::vector<Chip> members;
  members.reserve(std::size_t{domains_} * domain_chips_);
  for (std::uint32_t domain = 0; domain < domains_; ++domain) {
    const std::vector<Chip>& order = domain + 1 < domains_ ? through_full : through_last;
    const bool backwards = alternate && domain % 2 == 1;
    for (std::size_t index = 0; index < order.size(); ++index) {
      members.push_back(domain * domain_chips_ + order[backwards ? order.size() - 1 - index : index]);
    }
  }
  return members;
}

}  // namespace podsim
