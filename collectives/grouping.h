// Groups of ranks that each run the collective, all at once, and how one sits on the fabric.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "topology/blueprint.h"
#include "topology/link.h"

namespace podsim {

/// Rank r runs on chip r. Each block of size x stride ranks holds `stride` interleaved groups.
struct Grouping {
  std::uint32_t ranks = 1;
  std::uint32_t size = 1;
  std::uint32_t stride = 1;

  static Grouping everyone(std::uint32_t ranks) { return {ranks, ranks, 1}; }

  std::uint32_t count() const { return ranks / size; }
  std::uint32_t group_of(Chip chip) const { return chip / (size * stride) * stride + chip % stride; }
  std::uint32_t position_of(Chip chip) const { return chip / stride % size; }
  Chip member(std::uint32_t group, std::uint32_t position) const {
    return (group / stride * size + position) * stride + group % stride;
  }
};

/// All that an algorithm knows of where a group's members, numbered from 0, sit. Structure that is too irregular to use
/// is left out: at worst the group looks like one plain domain.
struct Layout {
  std::uint32_t chips = 1;
  std::uint32_t domain_chips = 1;  // consecutive members in each domain; the last may have fewer
  std::uint32_t leaf_chips = 1;    // the same for leaves, where each domain has one member
  bool full_mesh = false;
  std::optional<Lattice> torus;  // that the members in each domain form
  std::vector<double> axis_rates;

  std::uint32_t domains() const { return ceil_div(chips, domain_chips); }
  bool operator==(const Layout&) const = default;
};

struct LikeGroups {
  Layout layout;
  std::vector<std::uint32_t> groups;
};

/// The groups, sorted by layout. The cost is linear in the ranks.
std::vector<LikeGroups> lay_out_groups(const Blueprint& blueprint, const Grouping& grouping);

}  // namespace podsim
