#include "workloads/training/layout_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "workloads/training/layout_bound.h"
#include "workloads/training/memory.h"
#include "workloads/training/model_file.h"

namespace podsim::training {
namespace {

using Values = std::vector<std::string>;

constexpr std::size_t most_listed = 10;

struct CandidateLayout {
  Settings keys;
  Plan plan;
  double seconds = 0;  // a bound on the step, until the step has been simulated
};

Values divisors_of(std::uint32_t whole, std::size_t most) {
  Values divisors;
  for (std::uint32_t divisor = 1; divisor <= std::min<std::size_t>(whole, most); ++divisor) {
    if (whole % divisor == 0) divisors.push_back(std::to_string(divisor));
  }
  return divisors;
}

/// Lists the layouts that suit a point's model and ranks.
class LayoutLister {
 public:
  LayoutLister(const Point& point, const Blueprint& blueprint) : point_(point), blueprint_(blueprint) {}

  std::vector<CandidateLayout> that_fit(const Progress& poll) {
    for (const std::string& cp : or_given("cp", divisors_of(blueprint_.chips, 64))) {
      for (const Settings& keys : combinations(cp)) {
        poll(0);
        add_if_it_fits(keys);
      }
    }
    if (!found_.empty()) return std::move(found_);
    if (least_bytes_ == INFINITY)
      throw InputError("{}: no layout suits these keys; {}", point_.origin("layout"), first_refusal_);
    throw InputError("{}: no layout fits on {} ranks of {}: the smallest needs {:.4g} GB on a chip that has {:.4g} GB",
                     point_.origin("layout"), blueprint_.chips, point_.text("name"), least_bytes_ / 1e9,
                     point_.bytes("chip.memory").real() / 1e9);
  }

 private:
  Values or_given(std::string_view key, Values values) const {
    return point_.find(key) == nullptr ? std::move(values) : Values{std::string(point_.text(key))};
  }

  std::vector<Settings> combinations(const std::string& cp) const {
    const Model& model = model_in(point_);
    std::vector<Settings> all(1);
    const auto vary = [&](const std::string& key, const auto& values_for) {
      for (const Settings& keys : std::exchange(all, {})) {
        for (const std::string& value : or_given(key, values_for(Point(keys, point_.keys()))))
          all.emplace_back(keys)[key] = {{value}, point_.origin(key)};
      }
    };
    const std::uint32_t ranks = blueprint_.chips;
    vary("cp", [&](const Point&) { return Values{cp}; });
    vary("tp", [&](const Point&) {
      return divisors_of(std::gcd(ranks, model.heads), std::max(8U, blueprint_.domain_chips));
    });
    vary("pp", [&](const Point&) { return divisors_of(ranks, model.layers.size()); });
    vary("ep", [&](const Point&) { return divisors_of(std::gcd(ranks, std::max(1U, model.experts)), ranks); });
    vary("sequence_parallel", [](const Point& so_far) { return Values{so_far.count("tp") > 1 ? "true" : "false"}; });
    // In a pipeline, ZeRO 3 would gather the weights for each of many small micro-batches.
    vary("zero", [](const Point& so_far) { return so_far.count("pp") > 1 ? Values{"1"} : Values{"1", "3"}; });
    return all;
  }

  void add_if_it_fits(Settings keys) {
    try {
      const std::uint32_t usual = read_training_job(point_.with(keys), blueprint_).plan.virtual_stages;
      for (const std::string& count :
           or_given("virtual_stages", usual == 1 ? Values{"1"} : Values{"1", std::to_string(usual)})) {
        keys["virtual_stages"] = {{count}, point_.origin("virtual_stages")};
        add_with_least_recomputation(keys);
      }
    } catch (const InputError& error) {
      if (first_refusal_.empty()) first_refusal_ = error.what();
    }
  }

  void add_with_least_recomputation(Settings keys) {
    for (const std::string& recompute : or_given("recompute", {"none", "selective", "full"})) {
      keys["recompute"] = {{recompute}, point_.origin("recompute")};
      const TrainingJob job = read_training_job(point_.with(keys), blueprint_);
      const double bytes = memory_bytes(job.work(), job.plan);
      least_bytes_ = std::min(least_bytes_, bytes);
      if (bytes > job.chip.memory.real()) continue;
      std::erase_if(keys, [&](const auto& key) { return point_.find(key.first) != nullptr; });
      found_.push_back({std::move(keys), job.plan});
      return;
    }
  }

  const Point& point_;
  const Blueprint& blueprint_;
  std::vector<CandidateLayout> found_;
  double least_bytes_ = INFINITY;
  std::string first_refusal_;  // why the first layout that did not suit was refused
};

}  // namespace

std::vector<Settings> fastest_layouts(const Point& point, const System& system, const Fabric& fabric,
                                      const Progress& progress) {
  require_flow_engine(point);

  if (point.has("accumulation")) {
    throw InputError("{}: would give each layout another batch; with {}, give --global-batch",
                     point.origin("accumulation"), point.origin("layout"));
  }
  double share_done = 0;
  RunContext context{.progress = [&](double) {
    if (progress) progress(share_done);
  }};
  if (point.has("threads")) context.threads = static_cast<int>(point.count("threads"));
  const RunSettings settings = read_run_settings(point, fabric.blueprint().chips);
  read_accelerator(point);  // a chip that lacks a figure is no fault of the layouts
  std::vector<CandidateLayout> candidates = LayoutLister(point, fabric.blueprint()).that_fit(context.progress);
  TrainingJob job = read_training_job(point.with(candidates.front().keys), fabric.blueprint());
  LayoutBound bound(fabric, system.library, settings, context);
  for (CandidateLayout& candidate : candidates) {
    job.plan = candidate.plan;
    candidate.seconds = bound.seconds(job);
  }
  std::ranges::stable_sort(candidates, {}, &CandidateLayout::seconds);

  const std::size_t wanted = point.text("layout") == "best" ? 1 : most_listed;
  std::vector<CandidateLayout> best;
  for (auto next = candidates.begin(), end = candidates.end(); next != end;) {
    share_done = static_cast<double>(next - candidates.begin()) / static_cast<double>(end - candidates.begin());
    CandidateLayout candidate = std::move(*next++);
    job.plan = candidate.plan;
    CollectiveLibrary library(fabric, system.library, settings.seed, context);
    // A layout that cannot finish comes last, and says why if it becomes a row.
    try {
      candidate.seconds = run_job(fabric, library, job, settings, context).outcome.time_s;
    } catch (const RunError&) {
      candidate.seconds = INFINITY;
    } catch (const InputError&) {
      candidate.seconds = INFINITY;
    }
    const auto place = std::ranges::upper_bound(best, candidate.seconds, {}, &CandidateLayout::seconds);
    best.insert(place, std::move(candidate));
    if (best.size() > wanted) best.pop_back();
    if (best.size() == wanted)
      end = std::ranges::lower_bound(next, end, best.back().seconds, {}, &CandidateLayout::seconds);
  }
  std::vector<Settings> layouts;
  layouts.reserve(best.size());
  for (CandidateLayout& candidate : best) layouts.push_back(std::move(candidate.keys));
  return layouts;
}

}  // namespace podsim::training
