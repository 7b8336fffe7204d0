#include "collectives/synthesis/neighbours.h"

#include <algorithm>
#include <map>
#include <set>

namespace podsim::synthesis {
namespace {

std::set<Node> live_neighbours(const Fabric& fabric, Node node) {
  std::set<Node> found;
  for (const LinkId link : fabric.links_from(node)) {
    if (fabric.capacity(link) > 0) found.insert(fabric.link(link).target);
  }
  return found;
}

}  // namespace

Neighbours::Neighbours(const Fabric& fabric, const std::vector<Chip>& chips) : members_(chips.size()) {
  const auto count = static_cast<Position>(chips.size());
  std::map<Node, std::vector<Position>> linked_to;  // by node
  for (Position member = 0; member < count; ++member) {
    for (const Node node : live_neighbours(fabric, chips[member])) linked_to[node].push_back(member);
  }
  const std::set<Chip> in_group(chips.begin(), chips.end());
  for (Position position = 0; position < count; ++position) {
    Member& member = members_[position];
    member.local = linked_to[chips[position]];
    std::vector<bool> is_listed(chips.size());
    is_listed[position] = true;
    for (const Position other : member.local) is_listed[other] = true;
    for (const Node node : live_neighbours(fabric, chips[position])) {
      if (in_group.contains(node)) continue;
      member.reaches_further = true;
      for (const Position other : linked_to[node]) {
        if (is_listed[other]) continue;
        is_listed[other] = true;
        const bool is_local = fabric.tier_between(chips[position], chips[other]) == Tier::scale_up;
        (is_local ? member.local : member.under_leaf).push_back(other);
      }
    }
  }
}

std::span<const Position> Neighbours::sample(Position member, Draws& draws) {
  const Member& of = members_[member];
  sample_.clear();
  const auto add = [&](const std::vector<Position>& all, std::size_t most) {
    if (all.size() <= most) sample_.insert(sample_.end(), all.begin(), all.end());
    for (std::size_t count = 0; all.size() > most && count < most; ++count)
      sample_.push_back(all[draws.below(all.size())]);
  };
  add(of.local, 10);
  add(of.under_leaf, 3);
  for (int count = 0; of.reaches_further && count < 3; ++count)
    sample_.push_back(static_cast<Position>((member + 1 + draws.below(members_.size() - 1)) % members_.size()));
  return sample_;
}

}  // namespace podsim::synthesis
