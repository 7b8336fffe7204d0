// The layouts that `--layout` chooses among, each with a rough time. docs/layouts.md lists them.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "settings/system.h"
#include "workloads/training/axis_order.h"
#include "workloads/training/training_job.h"

namespace podsim::training {

/// A layout with all its choices made.
struct Layout {
  Settings keys;       // to lay over the point; without those that the point gives
  double seconds = 0;  // an optimistic estimate of its step, or the simulated step
};

/// It refers to its arguments.
class LayoutSpace {
 public:
  LayoutSpace(const Point& point, const System& system);

  std::uint32_t ranks() const { return ranks_; }

  /// Lists the degrees of parallelism, ZeRO levels and schedules that suit the model, the ranks and the batch.
  std::vector<Settings> list_degrees();

  /// Returns up to `most` ways to shard and place these degrees that fit in memory, the most promising first. On tori
  /// it tries `sizes_tried` sizes of slice, from the default one down.
  std::vector<Layout> complete(const Settings& degrees, std::size_t sizes_tried, std::size_t most);

  /// Throws the InputError that says why no layout was found.
  [[noreturn]] void refuse() const;

 private:
  /// One way to put the ranks on domains of a certain size.
  struct Site {
    Settings keys;
    Blueprint blueprint;
    AxisOrder order;
  };

  std::vector<std::string> or_given(std::string_view key, std::vector<std::string> values) const;
  void choose(Settings& keys, const std::string& key, std::string value) const;
  std::vector<Settings> combinations() const;
  void add_schedules(Settings keys, std::vector<Settings>& found);
  bool may_reshape() const;
  void add_orders(const Settings& keys, std::vector<Site>& sites);
  const std::vector<Site>& sites_of(std::uint32_t domain_chips, const Settings& degrees);
  std::vector<std::string> shard_sizes(const Point& point, const Blueprint& blueprint) const;
  void add_with_least_recomputation(Settings keys, const std::vector<Site>& sites, std::size_t most,
                                    std::vector<Layout>& found);

  const Point& point_;
  const System& system_;
  Blueprint blueprint_;  // of the point, before any choice
  std::uint32_t ranks_;
  Framework framework_;
  std::map<std::uint32_t, std::vector<Site>> sites_;  // by the chips in a domain
  double least_bytes_ = INFINITY;
  std::string first_refusal_;  // why the first layout that did not suit was refused
};

}  // namespace podsim::training
