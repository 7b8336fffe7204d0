#include "sweep/sweep.h"

#include <algorithm>
#include <functional>

#include "core/error.h"
#include "core/limits.h"
#include "workloads/registry.h"

namespace podsim {

Sweep::Sweep(std::vector<Settings> systems, const Progress& progress) : blocks_(systems.size()) {
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    blocks_[index].settings = std::move(systems[index]);
    add_combinations(blocks_[index]);
  }
  // Each network of a list comes as a system of its own.
  const auto network_of = [](const Block& block) { return Point(block.settings).text("network"); };
  if (std::ranges::adjacent_find(blocks_, std::not_equal_to(), network_of) != blocks_.end())
    swept_keys_.insert(swept_keys_.begin(), &all_keys().at("network"));
  const Setting* algorithm = Point(blocks_.front().settings).find("algorithm");
  if (algorithm != nullptr && algorithm->where_possible) keep_what_can_run();
  const Point first = combine(0);
  if (kind_of(first).search != nullptr && first.has(kind_of(first).search_key)) run_searches(progress);
  if (kind_of(first).ranks_per_domain != nullptr) split_batches();
}

void Sweep::add_combinations(Block& block) {
  block.first_combination = rows_;
  std::size_t rows = 1;
  for (const Key& key : all_keys()) {
    const auto found = block.settings.find(key.name);
    if (key.arity != Arity::sweeps || key.scope == Scope::command || found == block.settings.end()) continue;
    const std::size_t values = found->second.values.size();
    if (values == 1) continue;
    block.axes.push_back(&found->second);
    rows *= values;
    if (rows_ + rows > limits::rows) {
      throw InputError("{}: with its {} values the sweep is past the limit of {} rows", found->second.origin, values,
                       format_count(limits::rows));
    }
    if (key.scope == Scope::row) block.batch_size *= values;
    if (key.scope == Scope::system && std::ranges::count(swept_keys_, &key) == 0) swept_keys_.push_back(&key);
  }
  rows_ += rows;
}

const Sweep::Block& Sweep::block_of(std::size_t combination) const {
  return *(std::ranges::upper_bound(blocks_, combination, {}, &Block::first_combination) - 1);
}

Point Sweep::combine(std::size_t combination) const {
  const Block& block = block_of(combination);
  Point::Picks picks;
  std::size_t rest = combination - block.first_combination;
  for (auto axis = block.axes.rbegin(); axis != block.axes.rend(); ++axis) {
    picks.emplace_back(*axis, rest % (*axis)->values.size());
    rest /= (*axis)->values.size();
  }
  return Point(block.settings, all_keys(), std::move(picks));
}

std::size_t Sweep::end_of_batch(std::size_t combination) const {
  const Block& block = block_of(combination);
  return combination - (combination - block.first_combination) % block.batch_size + block.batch_size;
}

void Sweep::keep_what_can_run() {
  for (std::size_t first = 0; first < rows_; first = end_of_batch(first)) {
    const System system = read_system(combine(first));
    const Blueprint blueprint = blueprint_of(combine(first), system);
    for (std::size_t combination = first; combination < end_of_batch(first); ++combination) {
      if (can_run(combine(combination), system, blueprint)) kept_.push_back(combination);
    }
  }
  // If none can, the first is refused with its reason when the sweep is run.
  if (!kept_.empty()) rows_ = kept_.size();
}

void Sweep::run_searches(const Progress& progress) {
  refuse_foreign_keys(combine(0));
  const auto search = kind_of(combine(0)).search;
  for (std::size_t first = 0; first < rows_; first = end_of_batch(first)) {
    const System system = read_system(combine(first));
    for (std::size_t combination = first; combination < end_of_batch(first); ++combination) {
      const auto report = [&](double share) {
        if (progress) progress((static_cast<double>(combination) + share) / static_cast<double>(rows_));
      };
      for (Settings& keys : search(combine(combination), system, report)) {
        kept_.push_back(combination);
        found_.push_back(std::move(keys));
      }
    }
  }
  rows_ = kept_.size();
}

void Sweep::split_batches() {
  std::vector<std::size_t> ends;
  for (std::size_t first = 0; first < rows_; first = ends.back()) {
    const std::size_t end = batch_end(first);
    if (end - first > 1) {
      const System system = read_system(point(first));
      Blueprint before = blueprint_of(point(first), system);
      for (std::size_t row = first + 1; row < end; ++row) {
        Blueprint blueprint = blueprint_of(point(row), system);
        if (blueprint.domain_chips != before.domain_chips || blueprint.torus != before.torus) ends.push_back(row);
        before = std::move(blueprint);
      }
    }
    ends.push_back(end);
  }
  batch_ends_ = std::move(ends);
}

Point Sweep::point(std::size_t row) const {
  const Point point = combine(kept_.empty() ? row : kept_[row]);
  return found_.empty() ? point : point.with(found_[row]);
}

std::size_t Sweep::batch_end(std::size_t row) const {
  if (!batch_ends_.empty()) return *std::ranges::upper_bound(batch_ends_, row);
  if (kept_.empty()) return end_of_batch(row);
  return std::ranges::lower_bound(kept_, end_of_batch(kept_[row])) - kept_.begin();
}

}  // namespace podsim
