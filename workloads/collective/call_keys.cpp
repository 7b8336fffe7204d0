#include "workloads/collective/call_keys.h"

#include <algorithm>
#include <string>

#include "library/optimal.h"
#include "workloads/collective/uneven_keys.h"
#include "workloads/overrides.h"
#include "workloads/workload.h"

namespace podsim {
namespace {

Grouping read_grouping(const Point& point, std::uint32_t ranks) {
  const std::uint32_t stride = point.small_count("group_stride");
  const std::uint32_t size = point.has("group_size") ? point.small_count("group_size") : std::max(1U, ranks / stride);
  if (ranks % (std::uint64_t{size} * stride) != 0) {
    throw InputError(
        "{}: {} ranks do not split into groups of {} with members {} apart; size x stride must divide the ranks",
        point.origin(point.has("group_size") ? "group_size" : "group_stride"), ranks, size, stride);
  }
  return {ranks, size, stride};
}

[[noreturn]] void refuse_protocol(const Point& point, const System& system, const CollectiveCall& call,
                                  const Algorithm& algorithm) {
  std::vector<std::string> names;
  for (const ProtocolId id : protocols_for(algorithm, system.library, call.groups.by_domain(), call.size)) {
    if (id) names.emplace_back(protocol_kinds.at(*id).name);
  }
  names.emplace_back("auto");
  throw NoAlgorithm("{}: {} cannot use '{}' for this {} of {}; choose {}", point.origin("protocol"), system.name,
                    point.text("protocol"), name_of(call.collective), format_bytes(call.size), list_choices(names));
}

/// Says why a call has no candidate, and what could run instead.
[[noreturn]] void refuse_call(const Point& point, const System& system, const CollectiveCall& call) {
  const std::string_view wanted = call.overrides.algorithm;
  std::vector<std::string> names;
  for (const Algorithm* algorithm : usable_algorithms(call, system.library)) {
    if (wanted.empty() ? is_offered(*algorithm, system.library) : algorithm->name == wanted)
      refuse_protocol(point, system, call, *algorithm);
    names.emplace_back(algorithm->name);
  }
  if (wanted.empty()) {
    throw NoAlgorithm("{}: none of these can run {} here; add {}", point.origin("library.algorithms"),
                      name_of(call.collective), list_choices(names));
  }
  std::string reason = fmt::format("it is not an algorithm for {}", name_of(call.collective));
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == wanted && algorithm.collective == call.collective)
      reason = why_unsupported(algorithm, call.groups.for_algorithm(algorithm, system.library));
  }
  if (const Algorithm* optimal = optimal_algorithm(call.collective); optimal != nullptr && is_optimal(call)) {
    reason = why_too_many_to_synthesize(call.groups.grouping().ranks);
    if (reason.empty()) refuse_protocol(point, system, call, *optimal);
  }
  names.emplace_back("auto");
  throw NoAlgorithm("{}: cannot run '{}' on {} with {} ranks: {}; choose {}", point.origin("algorithm"), wanted,
                    system.name, call.groups.grouping().ranks, reason, list_choices(names));
}

/// Whether any fault takes away some of a link's rate, or makes a rank late.
bool may_hold_up_a_group(const Point& point, const Blueprint& blueprint) {
  const auto is_late = [](const std::string& text) {
    return text.starts_with("rank:") && parse_fault(text).time > Time{};
  };
  return std::ranges::any_of(blueprint.faults, [](const Fault& fault) { return fault.capacity < 1; }) ||
         std::ranges::any_of(point.list("faults"), is_late);
}

}  // namespace

Names call_keys() {
  return {"collective", "size", "algorithm", "protocol", "group_size", "group_stride", "skew", "matrix", "compute"};
}

CollectiveCall read_call_without_size(const Point& point, const std::vector<Chip>& chips, const Blueprint& blueprint) {
  // Stages for each of more groups than this would cost too much, so those groups wait for each other under a fault.
  constexpr std::uint32_t most_groups_apart = 1024;
  const Grouping grouping =
      read_grouping(point, chips.empty() ? blueprint.chips : static_cast<std::uint32_t>(chips.size()));
  const bool apart = may_hold_up_a_group(point, blueprint) && grouping.count() <= most_groups_apart;
  return {.collective = point.choice<Collective>("collective"),
          .groups = CallGroups(blueprint, grouping, chips, apart),
          .overrides = read_overrides(point),
          .may_fold = !point.flag("no_fold")};
}

void require_candidate(const Point& point, const System& system, const CollectiveCall& call) {
  if (candidates_for(call, system.library).empty()) refuse_call(point, system, call);
}

CollectiveCall read_call(const Point& point, const std::vector<Chip>& chips, const System& system,
                         const Blueprint& blueprint) {
  CollectiveCall call = read_call_without_size(point, chips, blueprint);
  if (is_expert_exchange(call.collective)) {
    throw InputError("{}: {} runs only by itself, with `podsim run`; here, use all-to-all with a size",
                     point.origin("collective"), name_of(call.collective));
  }
  call.size = point.bytes("size");
  if (is_uneven(point)) {
    read_pair_sizes(point, read_grouping(point, call.groups.grouping().ranks), chips, call);
    if (!call.overrides.algorithm.empty() && call.overrides.algorithm != "direct") {
      throw NoAlgorithm("{}: only 'direct' runs an uneven all-to-all, not '{}'", point.origin("algorithm"),
                        call.overrides.algorithm);
    }
    call.overrides.algorithm = "direct";
  }
  require_candidate(point, system, call);
  return call;
}

}  // namespace podsim
