#include "settings/extent.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "settings/allocation.h"
#include "topology/builder/builder.h"
#include "topology/faults/damage.h"

namespace podsim {
namespace {

/// Returns the smallest blueprint with at least `needed` chips. Only a torus may have more, as it lacks some sizes.
Blueprint smallest_blueprint(const Hardware& hardware, SizeRequest request, std::uint32_t needed) {
  const std::uint32_t tries = hardware.scale_up && hardware.scale_up->kind == "torus" ? std::max(needed, 128U) : 0;
  for (request.ranks = needed; request.ranks < std::min(needed + tries, limits::ranks); ++*request.ranks) {
    try {
      return draw_blueprint(hardware, request);
    } catch (const InputError&) {
      continue;
    }
  }
  request.ranks = needed;
  return draw_blueprint(hardware, request);
}

/// Returns the fabric that has a chip for each rank and no more.
Blueprint draw_for_ranks(const Point& point, const System& system, const SizeRequest& request,
                         std::uint32_t ranks_needed) {
  std::string place;
  for (const std::string_view key : {"ranks", "ranks_per_domain", "shape", "twist"}) {
    if (point.find(key) == nullptr || point.text(key) == "false") continue;
    place += (place.empty() ? "" : ", ") + point.origin(key);
    if (key != "twist") place += fmt::format(" {}", point.text(key));
  }
  return at_place(fmt::format("{}{}{}", place, place.empty() ? "" : " on ", system.name), [&] {
    const std::uint32_t needed = request.ranks || request.shape ? 0 : ranks_needed;
    return needed == 0 ? draw_blueprint(system.hardware, request)
                       : smallest_blueprint(system.hardware, request, needed);
  });
}

}  // namespace

Blueprint read_blueprint(const Point& point, const System& system, std::uint32_t ranks_needed,
                         std::uint32_t ranks_per_domain) {
  SizeRequest request{.twist = point.flag("twist")};
  if (point.has("ranks")) request.ranks = point.small_count("ranks");
  if (ranks_per_domain != 0) request.ranks_per_domain = ranks_per_domain;
  if (point.has("ranks_per_domain")) request.ranks_per_domain = point.small_count("ranks_per_domain");
  if (point.has("shape")) request.shape = parse_shape(point.text("shape"));

  check_allocation_keys(point);
  Blueprint blueprint = has_larger_fabric(point) ? draw_larger_fabric(point, system.hardware, request)
                                                 : draw_for_ranks(point, system, request, ranks_needed);
  for (const std::string& text : point.list("faults")) {
    if (Fault fault = parse_fault(text); fault.target != Fault::Target::rank)
      blueprint.faults.push_back(std::move(fault));
  }
  return blueprint;
}

std::vector<std::string> check_faults(const Point& point, const Blueprint& blueprint) {
  if (blueprint.faults.empty()) return {};
  Blueprint designed = blueprint;
  designed.shows_planes = blueprint.has_planes_apart();
  designed.faults.clear();
  const Fabric healthy = at_place(point.origin("faults"), [&] { return build_fabric(designed); });
  std::vector<std::string> warnings;
  for (const Fault& fault : blueprint.faults) {
    const std::string place = fmt::format("{} {}", point.origin("faults"), fault.text);
    const std::vector<LinkId> hit = at_place(place, [&] { return links_hit(healthy, fault); });
    if (fault.target != Fault::Target::link || fault.parallel || hit.empty()) continue;
    const Node one = healthy.source(hit[0]);
    const Node other = healthy.link(hit[0]).target;
    const std::string links =
        awaits_circuits(healthy, one, other) ? "the" : std::to_string(healthy.links_between(one, other).size());
    if (links == "1") continue;
    warnings.push_back(fmt::format("{} covers all {} links between them; for one, write {}-{}.0", place, links,
                                   fault.one, fault.other));
  }
  at_place(point.origin("faults"), [&] { build_fabric(blueprint); });
  return warnings;
}

}  // namespace podsim
