#include "workloads/training/layout_search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "core/error.h"
#include "topology/builder/builder.h"
#include "workloads/registry.h"
#include "workloads/training/layout_bound.h"
#include "workloads/training/layout_space.h"

namespace podsim::training {
namespace {

constexpr std::size_t most_listed = 10;
constexpr std::size_t slice_sizes_tried = 6;
constexpr std::size_t degrees_on_smaller_slices = 48;
constexpr std::size_t finalists = 3;             // the degrees whose other shardings and placements are simulated
constexpr std::size_t variants_of_finalist = 5;  // with the one that was simulated first
constexpr std::size_t most_failures = 100;

/// A variant counts only if it is faster than this share of the time to beat.
constexpr double worth_a_variant = 0.99;

/// Returns how many degrees are simulated at most, beyond those that are wanted. A simulation costs in proportion to
/// the ranks, and the limit is a count so that the answer does not depend on the machine.
std::size_t spare_simulations(std::uint32_t ranks) { return std::clamp(200'000U / ranks, 10U, 200U); }

/// One set of degrees, with the best way to shard and place it that is known so far.
struct Contender {
  Settings degrees;
  Layout layout;
  bool is_bounded = false;  // whether the layout's time comes from a LayoutBound
};

double seconds_of(const Contender& contender) { return contender.layout.seconds; }

bool have_same_values(const Settings& one, const Settings& other) {
  return std::ranges::equal(one, other, [](const auto& left, const auto& right) {
    return left.first == right.first && left.second.values == right.second.values;
  });
}

/// A fabric that layouts are timed on.
struct TestBed {
  TestBed(const Blueprint& blueprint, const System& system, std::uint64_t seed, const RunContext& context)
      : fabric(build_fabric(blueprint)), bound(fabric, system.library, seed, context) {}

  Fabric fabric;
  LayoutBound bound;
};

class LayoutSearch {
 public:
  LayoutSearch(const Point& point, const System& system, const Progress& progress)
      : point_(point),
        system_(system),
        progress_(progress),
        space_(point, system),
        wanted_(point.text("layout") == "best" ? 1 : most_listed) {
    context_.progress = [this](double) { report(share_done_); };
    if (point.has("threads")) context_.threads = static_cast<int>(point.count("threads"));
  }

  std::vector<Settings> run() {
    std::vector<Contender> best = simulate_most_promising(estimate_all());
    try_variants(best);
    std::vector<Settings> layouts;
    for (std::size_t index = 0; index < std::min(wanted_, best.size()); ++index)
      layouts.push_back(std::move(best[index].layout.keys));
    return layouts;
  }

 private:
  // The shares of the progress at which the later stages begin.
  static constexpr double simulating_from = 0.2;
  static constexpr double variants_from = 0.7;

  void report(double share) {
    share_done_ = std::max(share_done_, share);
    if (progress_) progress_(share_done_);
  }

  void report(double from, double to, std::size_t done, std::size_t all) {
    report(from + (to - from) * static_cast<double>(done) / static_cast<double>(all));
  }

  /// Returns every set of degrees that fits, by its estimate.
  std::vector<Contender> estimate_all() {
    std::vector<Settings> all = space_.list_degrees();
    std::vector<Contender> contenders;
    for (std::size_t index = 0; index < all.size(); ++index) {
      report(0, simulating_from, index, all.size());
      std::vector<Layout> layouts = space_.complete(all[index], 1, 1);
      if (!layouts.empty()) contenders.push_back({std::move(all[index]), std::move(layouts.front())});
    }
    if (contenders.empty()) space_.refuse();
    std::ranges::stable_sort(contenders, {}, seconds_of);
    for (std::size_t index = 0; index < std::min(degrees_on_smaller_slices, contenders.size()); ++index)
      contenders[index].layout = space_.complete(contenders[index].degrees, slice_sizes_tried, 1).front();
    return contenders;
  }

  /// Takes the contender with the least time again and again: first to bound it, and then to simulate it. Returns those
  /// that were simulated, fastest first.
  std::vector<Contender> simulate_most_promising(std::vector<Contender> contenders) {
    std::multimap<double, Contender> queue;
    for (Contender& contender : contenders) queue.emplace(seconds_of(contender), std::move(contender));
    const std::size_t most = wanted_ + spare_simulations(space_.ranks());
    std::vector<Contender> best;
    std::size_t failures = 0;
    while (!queue.empty() && best.size() - failures < most && failures < most_failures &&
           queue.begin()->first < time_to_beat(best)) {
      Contender contender = std::move(queue.extract(queue.begin()).mapped());
      if (!std::exchange(contender.is_bounded, true)) {
        contender.layout.seconds = bound_s(contender.layout);
        queue.emplace(seconds_of(contender), std::move(contender));
        continue;
      }
      report(simulating_from, variants_from, best.size() - failures, most);
      contender.layout.seconds = simulated_s(contender.layout);
      if (std::isinf(seconds_of(contender))) ++failures;
      const auto place = std::ranges::upper_bound(best, seconds_of(contender), {}, seconds_of);
      best.insert(place, std::move(contender));
    }
    return best;
  }

  double time_to_beat(const std::vector<Contender>& best) const {
    return best.size() < wanted_ ? INFINITY : seconds_of(best[wanted_ - 1]);
  }

  /// Simulates the fastest degrees with other shardings and placements, since an estimate may misjudge those.
  void try_variants(std::vector<Contender>& best) {
    double least_s = seconds_of(best.front());
    for (std::size_t index = 0; index < std::min(finalists, best.size()); ++index) {
      Contender& finalist = best[index];
      const Settings simulated = finalist.layout.keys;
      std::size_t done = index * variants_of_finalist;
      for (Layout& variant : space_.complete(finalist.degrees, slice_sizes_tried, variants_of_finalist)) {
        report(variants_from, 1, done++, finalists * variants_of_finalist);
        const double needed_s = worth_a_variant * least_s;
        if (have_same_values(variant.keys, simulated) || variant.seconds >= needed_s || bound_s(variant) >= needed_s)
          continue;
        variant.seconds = simulated_s(variant);
        least_s = std::min(least_s, variant.seconds);
        if (variant.seconds < worth_a_variant * seconds_of(finalist)) finalist.layout = std::move(variant);
      }
    }
    std::ranges::stable_sort(best, {}, seconds_of);
  }

  TestBed& bed_for(const Point& point) {
    constexpr std::size_t most_chips_kept = 1U << 19;
    const Blueprint blueprint = blueprint_of(point, system_);
    for (const auto& bed : beds_) {
      const Blueprint& built = bed->fabric.blueprint();
      if (built.domain_chips == blueprint.domain_chips && built.torus == blueprint.torus) return *bed;
    }
    if (beds_.size() * blueprint.chips > most_chips_kept) beds_.erase(beds_.begin());
    return *beds_.emplace_back(std::make_unique<TestBed>(blueprint, system_, point.count("seed"), context_));
  }

  /// Returns what `measure` gives for the layout. One that cannot run takes for ever, and says why if it becomes a row.
  template <typename Measure>
  double time_layout(const Layout& layout, const Measure& measure) {
    const Point point = point_.with(layout.keys);
    try {
      TestBed& bed = bed_for(point);
      const Blueprint& blueprint = bed.fabric.blueprint();
      return measure(point, bed, read_training_job(point, blueprint),
                     with_axis_order(read_run_settings(point, blueprint), point, blueprint));
    } catch (const RunError&) {
      return INFINITY;
    } catch (const InputError&) {
      return INFINITY;
    }
  }

  double bound_s(const Layout& layout) {
    const double seconds =
        time_layout(layout, [](const Point& point, TestBed& bed, const TrainingJob& job, const RunSettings& settings) {
          return bed.bound.seconds(job, settings, read_axis_order(point, bed.fabric.blueprint()));
        });
    return std::isinf(seconds) ? layout.seconds : seconds;
  }

  double simulated_s(const Layout& layout) {
    return time_layout(layout, [&](const Point&, TestBed& bed, const TrainingJob& job, const RunSettings& settings) {
      CollectiveLibrary library(bed.fabric, system_.library, settings.seed, context_);
      return run_job(bed.fabric, library, job, settings, context_).outcome.time_s;
    });
  }

  const Point& point_;
  const System& system_;
  const Progress& progress_;
  LayoutSpace space_;
  std::size_t wanted_;
  RunContext context_;
  double share_done_ = 0;
  std::vector<std::unique_ptr<TestBed>> beds_;
};

}  // namespace

std::vector<Settings> fastest_layouts(const Point& point, const System& system, const Progress& progress) {
  require_flow_engine(point);
  if (point.has("accumulation")) {
    throw InputError("{}: would give each layout another batch; with {}, give --global-batch",
                     point.origin("accumulation"), point.origin("layout"));
  }
  return LayoutSearch(point, system, progress).run();
}

}  // namespace podsim::training
