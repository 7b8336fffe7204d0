#include "topology/cut_candidates.h"

#include <algorithm>
#include <set>

#include "topology/graph_search.h"

namespace podsim {
namespace {

constexpr std::size_t most_bisections = 8;
constexpr std::size_t most_rates = 3;

std::vector<bool> chips_joined_to(const Fabric& fabric, Chip chip, const LinkFilter& may_take) {
  const std::vector<std::uint32_t> hops = hops_from(fabric, chip, may_take);
  std::vector<bool> joined(fabric.chips());
  for (Chip other = 0; other < fabric.chips(); ++other) joined[other] = hops[other] != unreachable;
  return joined;
}

double rate_of(const Fabric& fabric, LinkId link) { return fabric.kind_of(link).nominal().bytes_per_second; }

Chip slowest_chip(const Fabric& fabric) {
  return std::ranges::min(std::views::iota(Chip{0}, fabric.chips()), {}, [&](Chip chip) {
    double rate = 0;
    for (const LinkId link : fabric.links_from(chip)) rate += rate_of(fabric, link);
    return rate;
  });
}

}  // namespace

std::vector<std::vector<std::uint32_t>> bisection_keys(const Fabric& fabric) {
  const auto any = [](LinkId) { return true; };
  const std::vector<std::uint32_t> near = hops_from(fabric, 0, any);
  std::vector<std::vector<std::uint32_t>> all;
  for (const LinkId link : fabric.links_from(0)) {
    if (fabric.link(link).target >= fabric.chips() || all.size() == most_bisections) continue;
    const std::vector<std::uint32_t> far = hops_from(fabric, fabric.link(link).target, any);
    std::vector<std::uint32_t>& keys = all.emplace_back();
    for (Chip chip = 0; chip < fabric.chips(); ++chip) keys.push_back(near[chip] + 1 - far[chip]);
  }
  return all;
}

std::vector<std::vector<bool>> cut_candidates(const Fabric& fabric) {
  std::set<std::vector<bool>> sides;
  for (std::vector<bool> side : fabric.blueprint().behind_bridges) {
    side.resize(fabric.chips());
    sides.insert(std::move(side));
  }
  sides.insert(chips_joined_to(fabric, slowest_chip(fabric), [](LinkId) { return false; }));

  std::set<double> rates;
  for (const LinkKind& kind : fabric.kinds()) rates.insert(kind.nominal().bytes_per_second);
  while (rates.size() > most_rates) rates.erase(std::prev(rates.end()));
  for (const Chip chip : {Chip{0}, fabric.chips() - 1}) {
    for (const double rate : rates)
      sides.insert(chips_joined_to(fabric, chip, [&](LinkId link) { return rate_of(fabric, link) > rate; }));
    sides.insert(
        chips_joined_to(fabric, chip, [&](LinkId link) { return fabric.kind_of(link).tier == Tier::scale_up; }));
    sides.insert(chips_joined_to(fabric, chip, [&](LinkId link) {
      return std::min(fabric.source(link), fabric.link(link).target) < fabric.chips();
    }));
  }
  return {sides.begin(), sides.end()};
}

}  // namespace podsim
