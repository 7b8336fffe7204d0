// The time of a weighted mix of collectives on each of several shapes. The collectives run one after another.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "settings/study_tables.h"
#include "sweep/run.h"
#include "topology/ocs/cube_pod.h"

namespace podsim {

struct MixTime {
  double time_s = 0;
  double bound_s = 0;
  std::string bottleneck;  // of the collective that takes longest
};

/// `base` on a slice of that shape.
Settings on_shape(Settings base, const SliceShape& shape);

/// The same sides in another order matter only to groups, or where the axes differ in rate.
bool order_matters(const CubePod& pod, const Settings& base, std::span<const Entry> mix);

/// The settings of the only row of a study, or an InputError that names a list.
const Settings& without_lists(const std::vector<Settings>& systems, std::string_view what);

/// Those of the shapes on which every collective of the mix can run, or all if there is none, so that a run says why.
std::vector<SliceShape> able_shapes(const Settings& base, const std::vector<Entry>& mix,
                                    const std::vector<SliceShape>& shapes);

/// By mix and then shape; infinite where a shape cannot run the mix. Throws a RunError if a collective cannot finish.
std::vector<std::vector<MixTime>> time_mixes(const Settings& base, const std::vector<std::vector<Entry>>& mixes,
                                             const std::vector<SliceShape>& shapes, const RunOptions& options);

}  // namespace podsim
