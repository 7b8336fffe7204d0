// Times a weighted mix of collectives on each of several shapes of a slice. The collectives run one after another.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "settings/entries.h"
#include "sweep/run_options.h"
#include "topology/ocs/cube_pod.h"

namespace podsim {

/// The sums over a mix's collectives, each times its weight.
struct MixTime {
  double time_s = 0;
  double bound_s = 0;
  std::string bottleneck;  // of the collective that takes longest
};

/// Returns a phase's collectives. What the phase says of its collective holds for each of its mix.
std::vector<Entry> mix_of(const JobPhase& phase);

/// Returns `base` with the keys of a slice of that shape.
Settings on_shape(Settings base, const SliceShape& shape);

/// Whether shapes with the same sides in another order can differ in time. They can only if the ranks form groups, or
/// if the axes differ in rate.
bool order_matters(const CubePod& pod, const Settings& base, std::span<const Entry> mix);

/// Returns the settings of a study's only row. Throws an InputError if the study has a list; `what` names the command.
const Settings& without_lists(const std::vector<Settings>& systems, std::string_view what);

/// Returns the shapes on which every collective of the mix can run. If there is none it returns all, so that a run says
/// why.
std::vector<SliceShape> able_shapes(const Settings& base, const std::vector<Entry>& mix,
                                    const std::vector<SliceShape>& shapes);

/// Returns the times by mix and then by shape. A time is infinite where the shape cannot run the mix. Throws a RunError
/// if a collective cannot finish.
std::vector<std::vector<MixTime>> time_mixes(const Settings& base, const std::vector<std::vector<Entry>>& mixes,
                                             const std::vector<SliceShape>& shapes, const RunOptions& options);

}  // namespace podsim
