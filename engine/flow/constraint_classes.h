// Sorts the rate solver's constraints into classes that a set of loads cannot tell apart, and finds those that can
// limit a stream.
//
// If the same streams use two constraints, and none uses the second more than the first, the first dominates: the
// second never saturates before it. Millions of links that are loaded alike so become a few.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// The users of one constraint, and how much each uses it.
struct ConstraintUsers {
  std::vector<std::uint32_t> users;
  std::vector<double> amounts;
};

/// Returns the indices of the constraints that no other dominates, and perhaps of a few that are dominated. Of equal
/// ones it keeps the first.
std::vector<std::uint32_t> binding_constraints(const std::vector<ConstraintUsers>& constraints);

/// Holds several stages' loads, in memory that grows with the classes and not with each stage's links. Two constraints
/// are in one class if they are of one kind and capacity, and each stage loads them equally.
class ConstraintClasses {
 public:
  ConstraintClasses() = default;
  explicit ConstraintClasses(const Fabric& state);

  /// Adds one stage's loads, which are numbered from 0 in the order of these calls.
  void add(std::span<const LinkLoad> loads);

  /// Returns each stage's loads, in order of constraint, without those that another of their kind dominates.
  std::vector<std::vector<LinkLoad>> binding_loads() const;

  /// Calls `visit(number, loads)` with each stage's whole loads.
  void for_each(const std::function<void(std::uint32_t, std::span<const LinkLoad>)>& visit) const;

 private:
  /// The constraints of class `parent` on which one stage puts this load. A class's loads are those on the way to its
  /// root, which has none and stands for a kind and a capacity.
  struct Class {
    std::uint32_t parent = 0;
    std::uint32_t stage = 0;
    std::uint32_t latest_child = 0;  // the first that the latest stage to load it has split off
    double connections = 0;
  };

  /// Returns the constraints of each class that has any and is loaded, in order of their first.
  std::vector<std::vector<std::uint32_t>> members() const;

  /// Returns the stages that load a constraint, followed by its root.
  ConstraintUsers users_of(std::uint32_t constraint) const;

  std::vector<Class> classes_;  // the roots come first
  std::uint32_t roots_ = 0;
  std::uint32_t stages_ = 0;
  std::vector<std::uint32_t> class_of_;  // by constraint
};

}  // namespace podsim
