// The peers that a search tries for a member. Behind switches every member is a peer, so those are drawn at random.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/synthesis/schedule.h"
#include "core/hash.h"
#include "topology/fabric.h"

namespace podsim::synthesis {

/// A sequence of pseudo-random numbers, which is the same in every run.
class Draws {
 public:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>((mix(++count_) >> 32) * bound >> 32); }

 private:
  std::uint64_t count_ = 0;
};

class Neighbours {
 public:
  /// `chips` are a group's members, by position.
  Neighbours(const Fabric& fabric, const std::vector<Chip>& chips);

  /// Returns the members that are linked to this one, or that are near it in its domain.
  std::span<const Position> local(Position member) const { return members_[member].local; }

  /// Returns the local members, or a sample of them, and a few others. The result is valid until the next call.
  std::span<const Position> sample(Position member, Draws& draws);

 private:
  struct Member {
    std::vector<Position> local;
    std::vector<Position> under_leaf;  // those in other domains that share a switch with it
    bool reaches_further = false;      // whether it has a link to a switch, or to a chip outside the group
  };

  std::vector<Member> members_;
  std::vector<Position> sample_;
};

}  // namespace podsim::synthesis
