#include "engine/flow/constraint_classes.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include "engine/flow/stream.h"

namespace podsim {

std::vector<std::uint32_t> binding_constraints(const std::vector<ConstraintUsers>& constraints) {
  constexpr std::size_t most_compared = 256;  // keeps the cost linear where every link is loaded differently
  std::map<std::vector<std::uint32_t>, std::vector<std::uint32_t>> by_users;
  for (std::uint32_t index = 0; index < constraints.size(); ++index) {
    if (!constraints[index].users.empty()) by_users[constraints[index].users].push_back(index);
  }
  std::vector<std::uint32_t> kept;
  for (auto& entry : by_users) {
    // In this order a constraint comes after all those that dominate it.
    std::ranges::stable_sort(
        entry.second, [&](auto one, auto other) { return constraints[one].amounts > constraints[other].amounts; });
    const std::size_t first = kept.size();
    for (const std::uint32_t index : entry.second) {
      const auto covers = [&](std::uint32_t other) {
        return std::ranges::equal(constraints[other].amounts, constraints[index].amounts, std::greater_equal());
      };
      if (std::ranges::none_of(std::span(kept).subspan(first, std::min(kept.size() - first, most_compared)), covers))
        kept.push_back(index);
    }
  }
  return kept;
}

ConstraintClasses::ConstraintClasses(const Fabric& state) : class_of_(constraints_of(state)) {
  const auto kinds = static_cast<std::uint32_t>(state.kinds().size() + 1);
  std::map<std::pair<Cause, double>, std::uint32_t> slow_roots;
  for (std::uint32_t constraint = 0; constraint < class_of_.size(); ++constraint) {
    const Cause kind = kind_of_constraint(state, constraint);
    const double capacity = constraint < state.links().size() ? state.bundle_capacity(constraint) : 1;
    class_of_[constraint] =
        capacity == 1 ? kind : slow_roots.try_emplace({kind, capacity}, kinds + slow_roots.size()).first->second;
  }
  roots_ = kinds + static_cast<std::uint32_t>(slow_roots.size());
  classes_.resize(roots_);
}

void ConstraintClasses::add(std::span<const LinkLoad> loads) {
  using Split = std::pair<std::uint32_t, double>;
  std::unordered_map<Split, std::uint32_t, boost::hash<Split>> further_children;
  const auto first_new = static_cast<std::uint32_t>(classes_.size());
  for (const LinkLoad& on : loads) {
    const std::uint32_t parent = class_of_[on.link];
    const auto next = static_cast<std::uint32_t>(classes_.size());
    std::uint32_t child = classes_[parent].latest_child;
    if (child < first_new) {
      child = classes_[parent].latest_child = next;
    } else if (classes_[child].connections != on.connections) {
      child = further_children.try_emplace({parent, on.connections}, next).first->second;
    }
    if (child == next) classes_.push_back({parent, stages_, 0, on.connections});
    class_of_[on.link] = child;
  }
  ++stages_;
}

std::vector<std::vector<std::uint32_t>> ConstraintClasses::members() const {
  std::vector<std::vector<std::uint32_t>> found;
  std::vector<std::uint32_t> numbers(classes_.size());  // by class: one more than its index in `found`
  for (std::uint32_t constraint = 0; constraint < class_of_.size(); ++constraint) {
    if (class_of_[constraint] < roots_) continue;
    std::uint32_t& number = numbers[class_of_[constraint]];
    if (number == 0) {
      found.emplace_back();
      number = static_cast<std::uint32_t>(found.size());
    }
    found[number - 1].push_back(constraint);
  }
  return found;
}

ConstraintUsers ConstraintClasses::users_of(std::uint32_t constraint) const {
  ConstraintUsers of;
  std::uint32_t index = class_of_[constraint];
  for (; index >= roots_; index = classes_[index].parent) {
    of.users.push_back(classes_[index].stage);
    of.amounts.push_back(classes_[index].connections);
  }
  of.users.push_back(index);
  return of;
}

std::vector<std::vector<LinkLoad>> ConstraintClasses::binding_loads() const {
  const std::vector<std::vector<std::uint32_t>> by_class = members();
  std::vector<ConstraintUsers> users;
  users.reserve(by_class.size());
  for (const std::vector<std::uint32_t>& constraints : by_class) users.push_back(users_of(constraints.front()));
  std::vector<std::uint32_t> kept = binding_constraints(users);
  std::ranges::sort(kept);
  std::vector<std::vector<LinkLoad>> loads(stages_);
  for (const std::uint32_t index : kept) {
    for (std::size_t user = 0; user < users[index].amounts.size(); ++user)
      loads[users[index].users[user]].push_back({by_class[index].front(), users[index].amounts[user]});
  }
  return loads;
}

void ConstraintClasses::for_each(const std::function<void(std::uint32_t, std::span<const LinkLoad>)>& visit) const {
  const std::vector<std::vector<std::uint32_t>> by_class = members();
  std::vector<std::vector<std::pair<std::size_t, double>>> by_stage(
      stages_);  // indices of `by_class`, with their loads
  for (std::size_t index = 0; index < by_class.size(); ++index) {
    const ConstraintUsers of = users_of(by_class[index].front());
    for (std::size_t user = 0; user < of.amounts.size(); ++user)
      by_stage[of.users[user]].emplace_back(index, of.amounts[user]);
  }
  std::vector<LinkLoad> loads;
  for (std::uint32_t stage = 0; stage < stages_; ++stage) {
    loads.clear();
    for (const auto& loaded : by_stage[stage]) {
      for (const std::uint32_t constraint : by_class[loaded.first]) loads.push_back({constraint, loaded.second});
    }
    visit(stage, loads);
  }
}

}  // namespace podsim
