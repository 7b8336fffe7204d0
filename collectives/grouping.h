// How ranks are divided into groups that all run the collective at once, and how a group sits on the fabric.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "topology/blueprint.h"
#include "topology/link.h"

namespace podsim {

/// The chips of the groups' members, when rank r is not on chip r. A member's slot is group x group size + position.
struct RankMap {
  std::vector<Chip> chips;           // by slot
  std::vector<std::uint32_t> slots;  // by chip
  std::vector<std::uint32_t> roots;  // by group: the position of its first rank
};

/// Divides the ranks into equal groups. Each block of size x stride ranks holds `stride` interleaved groups: 8 ranks
/// with size 2 and stride 2 form {0, 2}, {1, 3}, {4, 6} and {5, 7}. A position is an index within a group.
struct Grouping {
  std::uint32_t ranks = 1;                  // in all groups together
  std::uint32_t size = 1;                   // the ranks in each group
  std::uint32_t stride = 1;                 // the distance between a group's consecutive ranks
  std::shared_ptr<const RankMap> rank_map;  // null if rank r is on chip r

  /// One group of all ranks.
  static Grouping everyone(std::uint32_t ranks) { return {ranks, ranks, 1}; }

  /// The same groups with each rank on its given chip; an empty `chip_of_rank` changes nothing. Like NCCL, it orders a
  /// group's members domain by domain, and takes the domains in the order of their first ranks. Domains of one chip
  /// therefore keep the ranks' order.
  Grouping placed(const std::vector<Chip>& chip_of_rank, std::uint32_t domain_chips) const;

  /// The number of groups.
  std::uint32_t count() const { return ranks / size; }

  std::uint32_t group_of(Chip chip) const {
    return rank_map ? rank_map->slots[chip] / size : chip / (size * stride) * stride + chip % stride;
  }
  std::uint32_t position_of(Chip chip) const { return (rank_map ? rank_map->slots[chip] : chip / stride) % size; }

  /// The position of a group's first rank, which is the root of a broadcast.
  std::uint32_t root_of(std::uint32_t group) const { return rank_map ? rank_map->roots[group] : 0; }

  Chip member(std::uint32_t group, std::uint32_t position) const {
    return rank_map ? rank_map->chips[group * size + position]
                    : (group / stride * size + position) * stride + group % stride;
  }
};

/// Which chips of their domains a group's members are. In each domain, member i is chip (first + i) x step + a
/// remainder below `step`.
struct MemberSpacing {
  std::uint32_t among = 1;      // the chips of a whole domain
  std::uint32_t step = 1;       // zero if the members are not evenly spaced
  std::uint32_t alignment = 0;  // the greatest common divisor of every domain's `first`
};

/// All that an algorithm knows about where a group's members, numbered from 0, sit. Structure that is too irregular to
/// use is left out: at worst the group looks like one plain domain.
struct GroupLayout {
  std::uint32_t chips = 1;         // the members of the group
  std::uint32_t domain_chips = 1;  // consecutive members in each domain; the last may have fewer
  std::uint32_t leaf_chips = 1;    // consecutive members under each leaf switch, if each domain has one member
  std::uint32_t root = 0;          // the member that a broadcast starts from
  bool full_mesh = false;          // whether a domain's chips are all linked directly to each other
  bool switches_reduce = false;    // whether a domain's switches can add and multicast
  std::optional<Lattice> torus;    // the torus that the members in each domain form, if any
  std::vector<double> axis_rates;  // by torus axis: its relative link rate; 1 for an axis that is not listed
  MemberSpacing spacing;           // what holds for all the groups of this layout

  std::uint32_t domains() const { return ceil_div(chips, domain_chips); }

  /// The length of the equal runs of consecutive members that each lie in one host, where a domain's chips are divided
  /// in order into hosts of `host_chips`. It divides `domain_chips`, and is 1 if the members have no such structure.
  std::uint32_t members_per_host(std::uint32_t host_chips) const;

  /// Ignores `spacing`, so that groups which differ only in their hosts still share their stages.
  bool operator==(const GroupLayout& other) const;
};

/// The groups that have one layout, and so run the same program.
struct GroupsOfLayout {
  GroupLayout layout;
  std::vector<std::uint32_t> groups;
};

/// Finds each group's layout, and gathers the groups whose layouts are equal. The cost is linear in the ranks.
std::vector<GroupsOfLayout> lay_out_groups(const Blueprint& blueprint, const Grouping& grouping);

}  // namespace podsim
