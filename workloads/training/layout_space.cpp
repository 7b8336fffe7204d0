#include "workloads/training/layout_space.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "topology/scale_up/torus/slice_rules.h"
#include "workloads/placement.h"
#include "workloads/registry.h"
#include "workloads/training/domain_use.h"
#include "workloads/training/exchange_estimate.h"
#include "workloads/training/memory.h"
#include "workloads/training/model_file.h"
#include "workloads/training/plan_keys.h"
#include "workloads/training/step_outline.h"

namespace podsim::training {
namespace {

using Values = std::vector<std::string>;

/// An operator would rather have few slices than many, so the estimate for smaller ones is raised by this factor.
constexpr double smaller_slice_handicap = 1.01;

Values divisors_of(std::uint32_t whole, std::size_t most) {
  Values divisors;
  for (std::uint32_t divisor = 1; divisor <= std::min<std::size_t>(whole, most); ++divisor) {
    if (whole % divisor == 0) divisors.push_back(std::to_string(divisor));
  }
  return divisors;
}

}  // namespace

LayoutSpace::LayoutSpace(const Point& point, const System& system)
    : point_(point),
      system_(system),
      blueprint_(blueprint_of(point, system)),
      ranks_(ranks_of(point, blueprint_)),
      framework_(read_framework(point)) {
  // A mistake in these is no fault of the layouts.
  read_accelerator(point);
  read_run_settings(point, blueprint_);
  read_axis_order(point, blueprint_);
}

Values LayoutSpace::or_given(std::string_view key, Values values) const {
  return point_.find(key) == nullptr ? std::move(values) : Values{std::string(point_.text(key))};
}

/// An empty value leaves the key to its default.
void LayoutSpace::choose(Settings& keys, const std::string& key, std::string value) const {
  if (point_.find(key) == nullptr && !value.empty()) keys[key] = {{std::move(value)}, key};
}

std::vector<Settings> LayoutSpace::combinations() const {
  const Model& model = model_in(point_);
  std::vector<Settings> all(1);
  const auto vary = [&](const std::string& key, const auto& values_for) {
    for (const Settings& keys : std::exchange(all, {})) {
      for (const std::string& value : or_given(key, values_for(point_.with(keys))))
        choose(all.emplace_back(keys), key, value);
    }
  };
  const auto left = [&](const Point& so_far) {
    return ranks() / std::gcd(ranks(), so_far.small_count("cp") * so_far.small_count("tp"));
  };
  const std::uint32_t most_tp = std::max(8U, blueprint_.torus ? blueprint_.domain_chips : domain_capacity(blueprint_));
  vary("cp", [&](const Point&) { return divisors_of(ranks(), 64); });
  vary("tp", [&](const Point&) { return divisors_of(std::gcd(ranks(), model.heads), most_tp); });
  vary("pp", [&](const Point& so_far) { return divisors_of(left(so_far), model.layers.size()); });
  vary("ep", [&](const Point&) { return divisors_of(std::gcd(ranks(), std::max(1U, model.experts)), ranks()); });
  vary("expert_tp",
       [&](const Point& so_far) { return model.experts > 0 && so_far.count("tp") > 1 ? Values{"", "1"} : Values{""}; });
  vary("sequence_parallel", [](const Point& so_far) { return Values{so_far.count("tp") > 1 ? "true" : "false"}; });
  // In a pipeline, ZeRO 3 would gather the weights for each of many small micro-batches.
  vary("zero", [](const Point& so_far) { return so_far.count("pp") > 1 ? Values{"1"} : Values{"1", "3"}; });
  vary("recompute", [&](const Point&) { return Values{point_.has("keep") ? "full" : ""}; });
  return all;
}

void LayoutSpace::add_schedules(Settings keys, std::vector<Settings>& found) {
  try {
    const std::uint32_t usual = read_plan(point_.with(keys), model_in(point_), framework_, blueprint_).virtual_stages;
    for (const std::string& count :
         or_given("virtual_stages", usual == 1 ? Values{"1"} : Values{"1", std::to_string(usual)})) {
      choose(keys, "virtual_stages", count);
      found.push_back(keys);
    }
  } catch (const InputError& error) {
    if (first_refusal_.empty()) first_refusal_ = error.what();
  }
}

std::vector<Settings> LayoutSpace::list_degrees() {
  std::vector<Settings> found;
  for (Settings& keys : combinations()) add_schedules(std::move(keys), found);
  return found;
}

/// A placement and a link's fault name chips of the torus that the point has without the search.
bool LayoutSpace::may_reshape() const {
  return blueprint_.torus && blueprint_.faults.empty() && !is_placed_by_user(point_);
}

void LayoutSpace::add_orders(const Settings& keys, std::vector<Site>& sites) {
  try {
    const Blueprint blueprint = blueprint_of(point_.with(keys), system_);
    if (!blueprint.torus || point_.has("axis_order") || is_placed_by_user(point_)) {
      sites.push_back({keys, blueprint, read_axis_order(point_, blueprint)});
      return;
    }
    for (const AxisOrder& order : distinct_axis_orders(blueprint)) {
      sites.push_back({keys, blueprint, order});
      choose(sites.back().keys, "axis_order", format_axis_order(order));
    }
  } catch (const InputError& error) {
    if (first_refusal_.empty()) first_refusal_ = error.what();
  }
}

const std::vector<LayoutSpace::Site>& LayoutSpace::sites_of(std::uint32_t domain_chips, const Settings& degrees) {
  const auto entry = sites_.try_emplace(domain_chips);
  std::vector<Site>& sites = entry.first->second;
  if (!entry.second) return sites;
  if (!may_reshape()) {
    // The degrees decide the size of a domain, and a site holds none of them.
    add_orders(degrees, sites);
    for (Site& site : sites) std::erase_if(site.keys, [&](const auto& key) { return degrees.contains(key.first); });
    return sites;
  }
  const ScaleUp& domain = system_.hardware.scale_up.value();
  for (const Shape& shape : point_.has("shape") ? std::vector<Shape>{parse_shape(point_.text("shape"))}
                                                : legal_shapes(domain, domain_chips)) {
    for (const std::string& twist : or_given("twist", {"", "true"})) {
      if (twist == "true" && !can_twist(domain, shape)) continue;
      Settings keys;
      choose(keys, "ranks", std::to_string(ranks()));
      choose(keys, "shape", format_shape(shape));
      choose(keys, "twist", twist);
      add_orders(keys, sites);
    }
  }
  return sites;
}

/// ZeRO shards over all replicas, or over those of one domain.
Values LayoutSpace::shard_sizes(const Point& point, const Blueprint& blueprint) const {
  if (point.count("zero") == 0 || blueprint.domains() == 1) return or_given("shard_size", {""});
  const std::uint32_t layer_ranks = point.small_count("tp") * point.small_count("cp");
  const std::uint32_t all = ranks() / layer_ranks / point.small_count("pp");
  const std::uint32_t in_domain = std::gcd(all, std::max(1U, blueprint.domain_chips / layer_ranks));
  Values sizes{std::to_string(all)};
  if (in_domain > 1 && in_domain < all) sizes.push_back(std::to_string(in_domain));
  return or_given("shard_size", sizes);
}

void LayoutSpace::add_with_least_recomputation(Settings keys, const std::vector<Site>& sites, std::size_t most,
                                               std::vector<Layout>& found) {
  for (const std::string& recompute :
       or_given("recompute", point_.has("keep") ? Values{"full"} : Values{"none", "selective", "full"})) {
    choose(keys, "recompute", recompute);
    const TrainingJob job = read_training_job(point_.with(keys), sites.front().blueprint);
    const Work work = job.work();
    const double bytes = memory_bytes(work, job.plan);
    least_bytes_ = std::min(least_bytes_, bytes);
    if (bytes > job.chip.memory.real()) continue;

    const StepOutline outline(work, job.plan);
    for (const Site& site : sites) {
      const bool is_smaller = site.blueprint.torus && site.blueprint.domain_chips < blueprint_.domain_chips;
      const double seconds = (is_smaller ? smaller_slice_handicap : 1) * outline.seconds([&](const Exchange& exchange) {
        return estimated_exchange_s(exchange, job, site.blueprint, site.order);
      });
      const auto place = std::ranges::upper_bound(found, seconds, {}, &Layout::seconds);
      if (std::cmp_greater_equal(place - found.begin(), most)) continue;
      overlay(found.insert(place, {keys, seconds})->keys, site.keys);
      if (found.size() > most) found.pop_back();
    }
    return;
  }
}

std::vector<Layout> LayoutSpace::complete(const Settings& degrees, std::size_t sizes_tried, std::size_t most) {
  const Point point = point_.with(degrees);
  std::vector<Layout> found;
  try {
    std::vector<std::uint32_t> sizes{blueprint_of(point, system_).domain_chips};
    if (sizes_tried > 1 && may_reshape() && system_.hardware.scale_out && !point.has("shape") &&
        !point.has("ranks_per_domain")) {
      for (const std::uint32_t chips : slice_sizes(system_.hardware.scale_up.value(), ranks(), point.flag("twist"))) {
        if (chips < sizes.front() && sizes.size() < sizes_tried &&
            straddling_warning(point, ranks(), chips, sizes.front()).empty())
          sizes.push_back(chips);
      }
    }
    for (const std::uint32_t chips : sizes) {
      const std::vector<Site>& sites = sites_of(chips, degrees);
      if (sites.empty()) continue;
      for (const std::string& shard_size : shard_sizes(point, sites.front().blueprint)) {
        Settings keys = degrees;
        choose(keys, "shard_size", shard_size);
        add_with_least_recomputation(std::move(keys), sites, most, found);
      }
    }
  } catch (const InputError& error) {
    if (first_refusal_.empty()) first_refusal_ = error.what();
  }
  return found;
}

void LayoutSpace::refuse() const {
  if (least_bytes_ == INFINITY)
    throw InputError("{}: no layout suits these keys; {}", point_.origin("layout"), first_refusal_);
  throw InputError("{}: no layout fits on {} ranks of {}: the smallest needs {:.4g} GB on a chip that has {:.4g} GB",
                   point_.origin("layout"), ranks(), point_.text("name"), least_bytes_ / 1e9,
                   point_.bytes("chip.memory").real() / 1e9);
}

}  // namespace podsim::training
