#include "workloads/training/layout_search.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/parallel.h"
#include "workloads/registry.h"
#include "workloads/training/layout_space.h"
#include "workloads/training/layout_trial.h"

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
  bool is_bounded = false;                // whether the layout's time comes from a LayoutBound
  std::size_t turn = 0;                   // when it was taken from the queue, which breaks ties
  std::shared_ptr<LayoutTrial> trial;     // held until it is simulated; its time is then its uncontended step's
  std::shared_ptr<const FoundStep> step;  // null unless it has been simulated and can run
};

double seconds_of(const Contender& contender) { return contender.layout.seconds; }

bool have_same_values(const Settings& one, const Settings& other) {
  return std::ranges::equal(one, other, [](const auto& left, const auto& right) {
    return left.first == right.first && left.second.values == right.second.values;
  });
}

/// Does `work` for a layout. One that cannot run gets no result here, and says why if it becomes a row.
template <typename Work>
auto if_it_runs(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const RunError&) {
    return {};
  } catch (const InputError&) {
    return {};
  }
}

/// Gives a contender its simulated time, which is infinite if it cannot run.
void simulate(Contender& contender) {
  const std::shared_ptr<LayoutTrial> trial = std::move(contender.trial);
  if (trial) contender.step = if_it_runs([&] { return trial->simulate(); });
  contender.layout.seconds = contender.step ? contender.step->run.outcome.time_s : INFINITY;
}

/// Returns nothing if the layout is better simulated at once, or cannot run.
std::optional<double> uncontended_s(const Contender& contender) {
  return contender.trial ? if_it_runs([&] { return contender.trial->uncontended_s(); }) : std::nullopt;
}

class LayoutSearch {
 public:
  LayoutSearch(const Point& point, const System& system, const Progress& progress)
      : point_(point),
        system_(system),
        progress_(progress),
        space_(point, system),
        wanted_(point.text("layout") == "best" ? 1 : most_listed) {
    context_.progress = [this](double) { report(0); };
    if (point.has("threads")) context_.threads = static_cast<int>(point.count("threads"));
  }

  std::vector<Settings> run() {
    std::vector<Contender> best = simulate_most_promising(estimate_all());
    try_variants(best);
    std::vector<Settings> layouts;
    for (std::size_t index = 0; index < std::min(wanted_, best.size()); ++index) {
      Setting layout = *point_.find("layout");
      layout.contents = best[index].step;
      layouts.emplace_back(std::move(best[index].layout.keys))["layout"] = std::move(layout);
    }
    return layouts;
  }

 private:
  // The shares of the progress at which the later stages begin.
  static constexpr double simulating_from = 0.2;
  static constexpr double settling_from = 0.5;
  static constexpr double variants_from = 0.85;

  void report(double share) {
    const std::scoped_lock lock(reporting_);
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

  /// Takes the contender with the least time again and again: first to bound it, and then to admit it. An admitted one
  /// is simulated only once its uncontended step could be among the fastest. Returns those that were admitted, fastest
  /// first, of which the wanted ones and the finalists have been simulated.
  std::vector<Contender> simulate_most_promising(std::vector<Contender> contenders) {
    std::multimap<double, Contender> queue;
    for (Contender& contender : contenders) queue.emplace(seconds_of(contender), std::move(contender));
    const std::size_t most = wanted_ + spare_simulations(space_.ranks());
    std::vector<Contender> best;
    std::size_t timed = 0;
    const auto failures = [&] { return static_cast<std::size_t>(std::ranges::count(best, INFINITY, seconds_of)); };
    while (!queue.empty() && best.size() - failures() < most && failures() < most_failures &&
           could_be_listed(queue.begin()->first, wanted_, best)) {
      Contender contender = std::move(queue.extract(queue.begin()).mapped());
      if (!std::exchange(contender.is_bounded, true)) {
        contender.layout.seconds = bound_s(contender.layout);
        queue.emplace(seconds_of(contender), std::move(contender));
        continue;
      }
      report(simulating_from, settling_from, best.size() - failures(), most);
      contender.turn = best.size();
      contender.trial = trial_of(contender.layout);
      best.push_back(std::move(contender));
      // The wanted places are filled whatever the times, so those contenders are timed together.
      if (best.size() >= wanted_) time_newcomers(best, std::exchange(timed, best.size()));
    }
    time_newcomers(best, timed);
    could_be_listed(INFINITY, std::min(std::max(wanted_, finalists), best.size()), best);
    return best;
  }

  /// Gives each contender from `first` on its uncontended step's time, or else simulates it, and sorts them all.
  void time_newcomers(std::vector<Contender>& best, std::size_t first) const {
    in_parallel(best.size() - first, context_.threads_or_all(), [&](std::size_t index) {
      Contender& contender = best[first + index];
      if (const std::optional<double> least_s = uncontended_s(contender)) {
        contender.layout.seconds = *least_s;
      } else {
        simulate(contender);
      }
    });
    sort_by_time(best);
  }

  static void sort_by_time(std::vector<Contender>& best) {
    std::ranges::sort(best, {}, [](const Contender& one) { return std::pair(seconds_of(one), one.turn); });
  }

  /// Returns whether a step of `seconds` would be among the `places` fastest. It simulates the pending contenders in
  /// those places side by side until that is decided, and so all of the `places` fastest if the answer is no.
  bool could_be_listed(double seconds, std::size_t places, std::vector<Contender>& best) {
    if (best.size() < places) return true;
    while (seconds >= seconds_of(best[places - 1])) {
      std::vector<Contender*> pending;
      for (Contender& contender : std::span(best).first(places)) {
        if (contender.trial) pending.push_back(&contender);
      }
      if (pending.empty()) return false;
      std::atomic<std::size_t> done = places - pending.size();
      // The longest go first, so that the threads finish together.
      std::ranges::sort(pending, std::greater(), [](const Contender* one) { return one->trial->passes(); });
      in_parallel(pending.size(), context_.threads_or_all(), [&](std::size_t index) {
        simulate(*pending[index]);
        report(settling_from, variants_from, ++done, places);
      });
      sort_by_time(best);
    }
    return true;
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
        Contender rival{finalist.degrees, std::move(variant)};
        rival.trial = trial_of(rival.layout);
        if (uncontended_s(rival).value_or(0) >= std::max(least_s, worth_a_variant * seconds_of(finalist))) continue;
        simulate(rival);
        least_s = std::min(least_s, seconds_of(rival));
        if (seconds_of(rival) < worth_a_variant * seconds_of(finalist)) finalist = std::move(rival);
      }
    }
    std::ranges::stable_sort(best, {}, seconds_of);
  }

  std::shared_ptr<TestBed> bed_for(const Point& point) {
    constexpr std::size_t most_chips_kept = 1U << 19;
    const Blueprint blueprint = blueprint_of(point, system_);
    for (const auto& bed : beds_) {
      const Blueprint& built = bed->fabric.blueprint();
      if (built.domain_chips == blueprint.domain_chips && built.torus == blueprint.torus) return bed;
    }
    if (beds_.size() * blueprint.chips > most_chips_kept) beds_.erase(beds_.begin());
    return beds_.emplace_back(std::make_shared<TestBed>(blueprint, point, context_));
  }

  /// Returns null if the layout cannot run.
  std::shared_ptr<LayoutTrial> trial_of(const Layout& layout) {
    const Point point = point_.with(layout.keys);
    return if_it_runs([&] { return std::make_shared<LayoutTrial>(point, bed_for(point), context_); });
  }

  double bound_s(const Layout& layout) {
    const Point point = point_.with(layout.keys);
    const std::optional<double> seconds = if_it_runs([&] {
      const std::shared_ptr<TestBed> bed = bed_for(point);
      const Blueprint& blueprint = bed->fabric.blueprint();
      const TrainingJob job = read_training_job(point, blueprint);
      return std::optional(
          bed->bound.seconds(job, layout_settings(point, blueprint), read_axis_order(point, blueprint)));
    });
    return seconds.value_or(layout.seconds);
  }

  const Point& point_;
  const System& system_;
  const Progress& progress_;
  LayoutSpace space_;
  std::size_t wanted_;
  RunContext context_;
  std::mutex reporting_;
  double share_done_ = 0;
  std::vector<std::shared_ptr<TestBed>> beds_;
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
