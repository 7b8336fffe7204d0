#include "collectives/grouping.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <tuple>
#include <utility>

namespace podsim {
namespace {

/// The length of the runs of consecutive members with one key, if all runs have that length but for a shorter last one.
/// Otherwise the number of members.
template <typename Key>
std::uint32_t even_run(std::span<const Chip> members, const Key& key) {
  std::size_t run = 1;
  while (run < members.size() && key(members[run]) == key(members[0])) ++run;
  for (std::size_t index = run; index < members.size(); ++index) {
    const bool starts_run = key(members[index]) != key(members[index - 1]);
    if (starts_run != (index % run == 0)) return static_cast<std::uint32_t>(members.size());
  }
  return static_cast<std::uint32_t>(run);
}

/// The smaller torus that some chips of a torus form, if they include every combination of their coordinates.
std::optional<Lattice> torus_within(const Lattice& torus, std::span<const Chip> members) {
  if (!std::ranges::is_sorted(members)) return std::nullopt;
  if (members.size() == torus.chips()) return torus;
  Shape shape;
  Lattice::Wraps wraps{};
  for (int axis = 0; axis < torus.axes(); ++axis) {
    std::set<std::uint32_t> coordinates;
    for (const Chip chip : members) coordinates.insert(torus.position(chip % torus.chips())[axis]);
    shape.push_back(static_cast<std::uint32_t>(coordinates.size()));
    // The members close a ring on this axis if the way round from the last to the first is no longer than their
    // spacing.
    const std::uint32_t span = *coordinates.rbegin() - *coordinates.begin();
    const bool through_twist = torus.twisted() && torus.side(axis) == std::ranges::min(torus.shape());
    wraps.at(axis) = torus.wraps(axis) && !through_twist && (torus.side(axis) - span) * (shape.back() - 1) <= span;
  }
  if (chips_in(shape) != members.size()) return std::nullopt;
  return Lattice(shape, wraps, false);
}

/// The torus that each `run` of consecutive members forms, if it is the same for all runs.
std::optional<Lattice> torus_of_every_domain(const Lattice& torus, std::span<const Chip> members, std::uint32_t run) {
  if (members.size() % run != 0) return std::nullopt;
  std::optional<Lattice> first = torus_within(torus, members.first(run));
  for (std::size_t at = run; at < members.size(); at += run) {
    if (torus_within(torus, members.subspan(at, run)) != first) return std::nullopt;
  }
  return first;
}

/// The spacing of members of which each `run` shares a domain of `among` chips.
MemberSpacing spacing_of(std::span<const Chip> members, std::uint32_t run, std::uint32_t among) {
  if (run == 1 || members[1] < members[0]) return {among, 0};
  MemberSpacing spacing{among, members[1] - members[0]};
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (index % run == 0) {
      spacing.alignment = std::gcd(spacing.alignment, members[index] % among / spacing.step);
    } else if (members[index] != members[index - 1] + spacing.step) {
      return {among, 0};
    }
  }
  return spacing;
}

/// The spacing that holds for two groups.
MemberSpacing common_spacing(const MemberSpacing& one, const MemberSpacing& other) {
  return {one.among, one.step == other.step ? one.step : 0, std::gcd(one.alignment, other.alignment)};
}

/// Puts each domain's members together and in order. The domains keep the order in which they first appear.
void gather_by_domain(std::span<Chip> members, std::uint32_t domain_chips) {
  std::map<std::uint32_t, std::size_t> domains;
  std::vector<std::pair<std::size_t, Chip>> order;
  order.reserve(members.size());
  for (const Chip chip : members)
    order.emplace_back(domains.try_emplace(chip / domain_chips, domains.size()).first->second, chip);
  std::ranges::sort(order);
  std::ranges::transform(order, members.begin(), &std::pair<std::size_t, Chip>::second);
}

GroupLayout layout_of(const Blueprint& blueprint, std::span<const Chip> members) {
  // The halves of a twin-switched domain count as domains, so that algorithms spread over all the links between them.
  const auto domain_of = [whole = blueprint.domain_chips, half = blueprint.half_chips()](Chip chip) {
    return 2 * (chip / whole) + chip % whole / half;
  };
  GroupLayout layout{static_cast<std::uint32_t>(members.size()), even_run(members, domain_of)};
  if (!std::ranges::all_of(members.first(layout.domain_chips),
                           [&](Chip chip) { return domain_of(chip) == domain_of(members[0]); })) {
    return layout;
  }

  if (layout.domain_chips == 1 && blueprint.scale_out) {
    layout.leaf_chips = even_run(members, [&](Chip chip) { return blueprint.scale_out->leaf_of(chip); });
  }
  layout.full_mesh = blueprint.is_full_mesh();
  layout.switches_reduce = blueprint.hardware.scale_up && blueprint.hardware.scale_up->switches_reduce;
  if (blueprint.torus) {
    layout.torus = torus_of_every_domain(*blueprint.torus, members, layout.domain_chips);
    layout.axis_rates = blueprint.hardware.scale_up.value().axis_rates;
  }
  return layout;
}

}  // namespace

std::uint32_t GroupLayout::members_per_host(std::uint32_t host_chips) const {
  if (host_chips >= spacing.among) return domain_chips;
  if (spacing.step == 0 || host_chips % spacing.step != 0) return 1;
  // Runs of this length, counted from a domain's first member, never straddle two hosts.
  const std::uint32_t run = std::gcd(host_chips / spacing.step, spacing.alignment);
  return domain_chips <= run ? domain_chips : std::gcd(run, domain_chips);
}

bool GroupLayout::operator==(const GroupLayout& other) const {
  const auto compared = [](const GroupLayout& layout) {
    return std::tie(layout.chips, layout.domain_chips, layout.leaf_chips, layout.root, layout.full_mesh,
                    layout.switches_reduce, layout.torus, layout.axis_rates);
  };
  return compared(*this) == compared(other);
}

Grouping Grouping::placed(const std::vector<Chip>& chip_of_rank, std::uint32_t domain_chips) const {
  if (chip_of_rank.empty()) return *this;
  RankMap map{{}, std::vector<std::uint32_t>(std::ranges::max(chip_of_rank) + 1), {}};
  map.chips.reserve(ranks);
  std::vector<Chip> members(size);
  for (std::uint32_t group = 0; group < count(); ++group) {
    for (std::uint32_t position = 0; position < size; ++position)
      members[position] = chip_of_rank[member(group, position)];
    if (!std::ranges::is_sorted(members)) gather_by_domain(members, domain_chips);
    for (const Chip chip : members) {
      map.slots[chip] = static_cast<std::uint32_t>(map.chips.size());
      map.chips.push_back(chip);
    }
    map.roots.push_back(map.slots[chip_of_rank[member(group, 0)]] % size);
  }
  return {ranks, size, stride, std::make_shared<const RankMap>(std::move(map))};
}

std::vector<GroupsOfLayout> lay_out_groups(const Blueprint& blueprint, const Grouping& grouping) {
  std::vector<GroupsOfLayout> by_layout;
  std::vector<Chip> members(grouping.size);
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    for (std::uint32_t position = 0; position < grouping.size; ++position) {
      members[position] = grouping.member(group, position);
    }
    GroupLayout layout = layout_of(blueprint, members);
    layout.root = grouping.root_of(group);
    layout.spacing = spacing_of(members, layout.domain_chips, blueprint.domain_chips);
    auto like = std::ranges::find(by_layout, layout, &GroupsOfLayout::layout);
    if (like == by_layout.end()) like = by_layout.insert(like, {layout, {}});
    like->layout.spacing = common_spacing(like->layout.spacing, layout.spacing);
    like->groups.push_back(group);
  }
  return by_layout;
}

}  // namespace podsim
