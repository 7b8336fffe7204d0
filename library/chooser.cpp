#include "library/chooser.h"

#include <algorithm>

#include "topology/builder/builder.h"

namespace podsim {

std::optional<Fabric> without_faults(const Fabric& fabric) {
  if (fabric.blueprint().faults.empty()) return std::nullopt;
  Blueprint designed = fabric.blueprint();
  designed.faults.clear();
  return build_fabric(designed);
}

Chooser::Chooser(const Fabric& fabric, const LibraryParameters& library, std::uint64_t seed, const RunContext& context)
    : fabric_(fabric), library_(library), seed_(seed), context_{context.threads}, healthy_(without_faults(fabric)) {
  if (context.progress) context_.progress = [progress = context.progress](double) { progress(0); };
}

Chooser::Known& Chooser::known_of(const Scenario& scenario, bool with_seconds) {
  std::vector<GroupLayout> layouts;
  for (const LikeGroups& like : scenario.groups->by_layout) layouts.push_back(like.layout);
  std::vector<Known>& alike = known_[{scenario.collective, scenario.size, scenario.groups->span_domains}];
  auto known = std::ranges::find(alike, layouts, &Known::layouts);
  if (known == alike.end()) known = alike.insert(known, {std::move(layouts), scenario.candidates.front()});
  if (!known->seconds && (with_seconds || scenario.candidates.size() > 1)) {
    Scenario seeded = scenario;
    seeded.seed = seed_;
    const Simulation fastest = forecast(healthy_ ? *healthy_ : fabric_, library_, seeded, context_);
    known->choice = fastest.choice;
    known->seconds = fastest.outcome.time_s;
  }
  return *known;
}

Choice Chooser::choose(const Scenario& scenario) { return known_of(scenario, false).choice; }
double Chooser::seconds_alone(const Scenario& scenario) { return *known_of(scenario, true).seconds; }

}  // namespace podsim
