#include "workloads/training/domain_use.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/arithmetic.h"
#include "settings/allocation.h"
#include "topology/scale_up/torus/slice_rules.h"
#include "workloads/placement.h"
#include "workloads/registry.h"

namespace podsim::training {
namespace {

/// The groups of one kind, which each lie within a run of `ranks` consecutive ranks.
struct GroupSpan {
  std::string_view name;
  std::uint64_t ranks = 1;
};

/// Returns the groups that communicate within a layer, those with the most to lose first.
std::vector<GroupSpan> layer_groups(const Point& point) {
  const std::uint64_t tp = point.count("tp");
  const std::uint64_t expert_tp = point.has("expert_tp") ? point.count("expert_tp") : tp;
  return {{"tensor", tp},
          {"expert tensor", expert_tp},
          {"expert", expert_tp * point.count("ep")},
          {"context", tp * point.count("cp")}};
}

/// Returns the numbers of ranks that a domain may be given, largest first.
std::vector<std::uint32_t> possible_uses(const ScaleUp& domain, std::uint32_t ranks, bool twist) {
  std::vector<std::uint32_t> uses;
  if (domain.kind == "torus") {
    // A rank count that only small slices divide is more likely a slip, and is refused with the nearest that work.
    uses = slice_sizes(domain, ranks, twist);
    std::erase_if(uses, [&](std::uint32_t chips) { return 4 * chips < domain.chips; });
  } else {
    for (std::uint32_t chips = domain.chips; chips > 0; --chips) uses.push_back(chips);
  }
  return uses;
}

/// Keeps the uses that `suits` accepts, unless it accepts none.
template <typename Predicate>
void prefer(std::vector<std::uint32_t>& uses, const Predicate& suits) {
  if (std::ranges::any_of(uses, suits)) std::erase_if(uses, [&](std::uint32_t chips) { return !suits(chips); });
}

/// For tp 8 and ep 8 on racks of 72, the tensor groups leave 72, 64, 56 ..., and the expert groups leave only 64.
void prefer_whole_groups(const Point& point, std::uint32_t ranks, std::vector<std::uint32_t>& uses) {
  std::vector<GroupSpan> groups = layer_groups(point);
  for (const GroupSpan& group : groups) prefer(uses, [&](std::uint32_t chips) { return chips % group.ranks == 0; });

  // Other runs of ranks are lined up with the domains too, if that takes at most a seventh more of them.
  if (point.has("shard_size"))
    groups.push_back({"shard", point.count("tp") * point.count("cp") * point.count("shard_size")});
  if (point.count("pp") > 1) groups.push_back({"stage", ranks / point.count("pp")});
  const std::uint32_t most = uses.front();
  for (const GroupSpan& group : groups) {
    if (group.ranks == 0 || group.ranks >= ranks) continue;
    prefer(uses, [&](std::uint32_t chips) {
      return 7 * ceil_div(ranks, chips) <= 8 * ceil_div(ranks, most) &&
             (chips % group.ranks == 0 || group.ranks % chips == 0);
    });
  }
}

bool any_straddles(const GroupSpan& group, const std::vector<Chip>& placement, std::uint32_t ranks,
                   std::uint32_t ranks_per_domain) {
  if (placement.empty()) return ranks > ranks_per_domain && ranks_per_domain % group.ranks != 0;
  for (std::uint32_t rank = 1; rank < ranks; ++rank) {
    if (rank % group.ranks != 0 && placement[rank] / ranks_per_domain != placement[rank - 1] / ranks_per_domain)
      return true;
  }
  return false;
}

}  // namespace

std::uint32_t domain_capacity(const Blueprint& blueprint) {
  const auto& domain = blueprint.hardware.scale_up;
  return domain && !blueprint.hardware.graph ? std::max(domain->chips, blueprint.domain_chips) : blueprint.domain_chips;
}

std::uint32_t default_ranks_per_domain(const Point& point, const Hardware& hardware) {
  if (!hardware.scale_up || !hardware.scale_out || hardware.graph) return 0;
  const ScaleUp& domain = *hardware.scale_up;
  const std::uint32_t ranks = point.small_count("ranks");
  if (domain.chips == 0 || ranks <= domain.chips) return 0;
  std::vector<std::uint32_t> uses = possible_uses(domain, ranks, point.flag("twist"));
  if (uses.empty()) return 0;
  if (point.list("placement").empty()) prefer_whole_groups(point, ranks, uses);
  return uses.front() == domain.chips ? 0 : uses.front();
}

std::string straddling_warning(const Point& point, std::uint32_t ranks, std::uint32_t ranks_per_domain,
                               std::uint32_t capacity) {
  std::vector<Chip> placement;
  if (point.text("placement") != "packed" || has_larger_fabric(point)) {
    const Blueprint blueprint = blueprint_of(point, read_system(point));
    placement = read_placement(point, blueprint);
    ranks_per_domain = blueprint.domain_chips;
  }
  for (const GroupSpan& group : layer_groups(point)) {
    if (group.ranks > capacity || !any_straddles(group, placement, ranks, ranks_per_domain)) continue;
    const std::string what =
        fmt::format("{} groups straddle domains, though their {} ranks would fit in one of {} chips", group.name,
                    group.ranks, capacity);
    if (has_larger_fabric(point) && point.text("placement") != "random") {
      return fmt::format("{}; give each domain a multiple of {} ranks, as --ranks-per-domain can", what, group.ranks);
    }
    if (!placement.empty())
      return fmt::format("{}: {}; leave it out to keep them whole", point.origin("placement"), what);
    for (const std::string_view key : {"ranks_per_domain", "shape", "placement"}) {
      if (point.list(key).empty()) continue;
      return fmt::format("{} {}: {}; give each domain a multiple of {} ranks", point.origin(key), point.text(key), what,
                         group.ranks);
    }
    return what + ", since no use of a domain suits every kind of group";
  }
  return "";
}

}  // namespace podsim::training
