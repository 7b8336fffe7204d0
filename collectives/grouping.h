// Groups of ranks that each run the collective, all at once, and how one sits on the fabric.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "topology/blueprint.h"
#include "topology/link.h"

namespace podsim {

/// Where the groups' members sit when rank r is not on chip r. A slot is group x size + position.
struct RankMap {
  std::vector<Chip> chips;           // by slot
  std::vector<std::uint32_t> slots;  // by chip
  std::vector<std::uint32_t> roots;  // by group: the position of its first rank
};

/// Each block of size x stride ranks holds `stride` interleaved groups.
struct Grouping {
  std::uint32_t ranks = 1;
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
  std::shared_ptr<const RankMap> rank_map;

  static Grouping everyone(std::uint32_t ranks) { return {ranks, ranks, 1}; }

  /// With each rank on its chip. Like NCCL, it brings each domain's members together, and takes the domains in the
  /// order of their first ranks. Domains of one chip therefore keep the ranks' order.
  Grouping placed(const std::vector<Chip>& chip_of_rank, std::uint32_t domain_chips) const;

  std::uint32_t count() const { return ranks / size; }
  std::uint32_t group_of(Chip chip) const {
    return rank_map ? rank_map->slots[chip] / size : chip / (size * stride) * stride + chip % stride;
  }
  std::uint32_t position_of(Chip chip) const { return (rank_map ? rank_map->slots[chip] : chip / stride) % size; }
  std::uint32_t root_of(std::uint32_t group) const { return rank_map ? rank_map->roots[group] : 0; }
  Chip member(std::uint32_t group, std::uint32_t position) const {
    return rank_map ? rank_map->chips[group * size + position]
                    : (group / stride * size + position) * stride + group % stride;
  }
};

/// All that an algorithm knows of where a group's members, numbered from 0, sit. Structure that is too irregular to use
/// is left out: at worst the group looks like one plain domain.
struct GroupLayout {
  std::uint32_t chips = 1;
  std::uint32_t domain_chips = 1;  // consecutive members in each domain; the last may have fewer
  std::uint32_t leaf_chips = 1;    // the same for leaves, where each domain has one member
  std::uint32_t root = 0;
  bool full_mesh = false;
  bool switches_reduce = false;
  std::optional<Lattice> torus;  // that the members in each domain form
  std::vector<double> axis_rates;

  std::uint32_t domains() const { return ceil_div(chips, domain_chips); }
  bool operator==(const GroupLayout&) const = default;
};

struct LikeGroups {
  GroupLayout layout;
  std::vector<std::uint32_t> groups;
};

/// The groups, sorted by layout. The cost is linear in the ranks.
std::vector<LikeGroups> lay_out_groups(const Blueprint& blueprint, const Grouping& grouping);

}  // namespace podsim
