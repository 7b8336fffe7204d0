// Which constraint limits each variable, and how the variables that one constraint limits load the others.
//
// The variables that a constraint limits are its group, and all have one rate. An edge from a group to a constraint
// sums the group's uses of it, so a change of that rate costs one step for each edge, however many variables there are.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace podsim {

class BottleneckGraph {
 public:
  /// The number of a constraint, and of its group.
  using Slot = std::uint32_t;
  using EdgeId = std::uint32_t;
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  /// One variable's use of one constraint. It must not move while it is joined to an edge.
  struct Member {
    double amount = 0;
    Slot slot = 0;
    std::uint32_t variable = 0;
    EdgeId edge = none;
    Member* previous = nullptr;  // these two list the members of the edge
    Member* next = nullptr;
  };

  /// An edge as its constraint lists it.
  struct Input {
    double amount;
    Slot group;
    EdgeId edge;
  };

  /// An edge as its group lists it.
  struct Output {
    Slot slot;
    EdgeId edge;
  };

  Slot add_slot() {
    slots_.emplace_back();
    return static_cast<Slot>(slots_.size() - 1);
  }

  void join(Member& member, Slot group) {
    member.edge = edge_between(group, member.slot);
    Edge& edge = edges_[member.edge];
    slots_[member.slot].inputs[edge.input].amount += member.amount;
    member.previous = nullptr;
    member.next = std::exchange(edge.first, &member);
    if (member.next != nullptr) member.next->previous = &member;
  }

  void leave(Member& member) {
    Edge& edge = edges_[member.edge];
    slots_[member.slot].inputs[edge.input].amount -= member.amount;
    (member.previous != nullptr ? member.previous->next : edge.first) = member.next;
    if (member.next != nullptr) member.next->previous = member.previous;
    if (edge.first == nullptr) erase(member.edge, member.slot);
  }

  /// Returns the first member of an edge.
  const Member* members_of(EdgeId edge) const { return edges_[edge].first; }

  std::span<const Input> inputs_of(Slot slot) const { return slots_[slot].inputs; }

  /// Returns how much the constraint's own group uses it.
  double own_amount(Slot slot) const {
    const Lists& lists = slots_[slot];
    return lists.own_edge == none ? 0 : lists.inputs[edges_[lists.own_edge].input].amount;
  }

  /// A watched constraint hears of every change of its inputs. A group lists those apart from the rest.
  bool is_watched(Slot slot) const { return slots_[slot].is_watched; }
  std::span<const Output> watched_outputs(Slot group) const {
    return std::span(slots_[group].outputs).first(slots_[group].watched_outputs);
  }
  std::span<const Output> other_outputs(Slot group) const {
    return std::span(slots_[group].outputs).subspan(slots_[group].watched_outputs);
  }
  void set_watched(Slot slot, bool is_watched) {
    if (std::exchange(slots_[slot].is_watched, is_watched) == is_watched) return;
    for (const Input& input : slots_[slot].inputs) {
      Lists& group = slots_[input.group];
      swap_outputs(group, edges_[input.edge].output, is_watched ? group.watched_outputs++ : --group.watched_outputs);
    }
  }

  /// For an edge to a constraint that is not watched: the rate of its group up to which the constraint cannot be full.
  double& safe_rate(EdgeId edge) { return edges_[edge].safe_rate; }

 private:
  struct Edge {
    Member* first = nullptr;
    double safe_rate = std::numeric_limits<double>::infinity();
    Slot group = 0;
    std::uint32_t input = 0;   // its index in its constraint's inputs
    std::uint32_t output = 0;  // its index in its group's outputs
  };

  struct Lists {
    std::vector<Input> inputs;
    std::vector<Output> outputs;  // those to watched constraints come first
    std::uint32_t watched_outputs = 0;
    EdgeId own_edge = none;
    bool is_watched = false;
  };

  void swap_outputs(Lists& group, std::uint32_t one, std::uint32_t other) {
    std::swap(group.outputs[one], group.outputs[other]);
    edges_[group.outputs[one].edge].output = one;
    edges_[group.outputs[other].edge].output = other;
  }

  /// Finds the edge in the shorter of its two lists, or adds it.
  EdgeId edge_between(Slot group, Slot slot) {
    Lists& from = slots_[group];
    Lists& to = slots_[slot];
    if (group == slot && to.own_edge != none) return to.own_edge;
    if (to.inputs.size() <= from.outputs.size()) {
      for (const Input& input : to.inputs) {
        if (input.group == group) return input.edge;
      }
    } else {
      for (const Output& output : from.outputs) {
        if (output.slot == slot) return output.edge;
      }
    }
    if (free_edges_.empty()) {
      free_edges_.push_back(static_cast<EdgeId>(edges_.size()));
      edges_.emplace_back();
    }
    const EdgeId edge = free_edges_.back();
    free_edges_.pop_back();
    edges_[edge] = {.group = group,
                    .input = static_cast<std::uint32_t>(to.inputs.size()),
                    .output = static_cast<std::uint32_t>(from.outputs.size())};
    if (group == slot) to.own_edge = edge;
    to.inputs.push_back({0, group, edge});
    from.outputs.push_back({slot, edge});
    if (to.is_watched) swap_outputs(from, edges_[edge].output, from.watched_outputs++);
    return edge;
  }

  void erase(EdgeId id, Slot slot) {
    const Edge& edge = edges_[id];
    Lists& from = slots_[edge.group];
    Lists& to = slots_[slot];
    if (to.is_watched) swap_outputs(from, edge.output, --from.watched_outputs);
    swap_outputs(from, edge.output, static_cast<std::uint32_t>(from.outputs.size() - 1));
    from.outputs.pop_back();
    to.inputs[edge.input] = to.inputs.back();
    edges_[to.inputs.back().edge].input = edge.input;
    to.inputs.pop_back();
    if (to.own_edge == id) to.own_edge = none;
    free_edges_.push_back(id);
  }

  std::vector<Lists> slots_;
  std::vector<Edge> edges_;
  std::vector<EdgeId> free_edges_;
};

}  // namespace podsim
