#include "collectives/synthesis/schedule.h"

#include <algorithm>

namespace podsim {

std::uint32_t Schedule::longest_path() const {
  std::uint32_t longest = 1;
  for (std::size_t path = 1; path < first_relay.size(); ++path)
    longest = std::max(longest, first_relay[path] - first_relay[path - 1] + 1);
  std::vector<std::uint32_t> depths(ranks);
  for (const std::vector<Position>& parents : trees) {
    for (const Position member : from_the_root(parents))
      depths[member] = parents[member] == member ? 0 : depths[parents[member]] + 1;
    longest = std::max(longest, std::ranges::max(depths) * (collective == Collective::all_reduce ? 2 : 1));
  }
  return longest;
}

std::vector<Position> from_the_root(const std::vector<Position>& parents) {
  std::vector<bool> is_listed(parents.size());
  std::vector<Position> order;
  for (std::size_t member = 0; member < parents.size(); ++member) {
    const std::size_t first = order.size();
    for (auto above = static_cast<Position>(member); !is_listed[above]; above = parents[above]) {
      is_listed[above] = true;
      order.push_back(above);
    }
    std::ranges::reverse(std::span(order).subspan(first));
  }
  return order;
}

}  // namespace podsim
