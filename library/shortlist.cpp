#include "library/shortlist.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "library/candidates.h"
#include "library/estimates.h"
#include "library/optimal.h"

namespace podsim {
namespace {

/// The earlier candidate wins a tie.
std::optional<Choice> least_estimated(const std::vector<Choice>& candidates, const CollectiveCall& call,
                                      const Estimates& estimates) {
  const EstimatedCall estimated{call.collective, call.size, call.groups.grouping().size, call.groups.most_domains()};
  std::optional<Choice> least;
  double least_s = std::numeric_limits<double>::infinity();
  for (const Choice& choice : candidates) {
    const std::optional<double> seconds = estimate_s(estimates, estimated, choice.algorithm->name, choice.protocol);
    if (seconds && *seconds < least_s) {
      least = choice;
      least_s = *seconds;
    }
  }
  return least;
}

/// NCCL makes no estimate for an all-to-all, and uses PXN at every size where it can.
const Algorithm* all_to_all_algorithm(const std::vector<Choice>& candidates) {
  const auto pxn = std::ranges::find_if(candidates, [](const Choice& one) { return one.algorithm->name == "pxn"; });
  return (pxn != candidates.end() ? *pxn : candidates.front()).algorithm;
}

}  // namespace

std::vector<Choice> shortlist_for(const CollectiveCall& call, const LibraryParameters& parameters) {
  std::vector<Choice> candidates = candidates_for(call, parameters);
  if (is_expert_exchange(call.collective) || is_optimal(call)) return candidates;
  if (!parameters.estimates || call.overrides.fastest || candidates.empty()) return candidates;
  const auto is_direct = [](const Choice& choice) { return choice.algorithm->name == "direct"; };
  if (call.groups.most_domains() == 1 && call.size <= parameters.estimates->direct_limit &&
      std::ranges::any_of(candidates, is_direct)) {
    std::erase_if(candidates, std::not_fn(is_direct));
    return candidates;
  }
  if (const std::optional<Choice> least = least_estimated(candidates, call, *parameters.estimates)) return {*least};
  if (call.collective == Collective::all_to_all) {
    const Algorithm* kept = all_to_all_algorithm(candidates);
    std::erase_if(candidates, [kept](const Choice& choice) { return choice.algorithm != kept; });
  }
  return candidates;
}

}  // namespace podsim
