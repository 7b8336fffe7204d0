#include "topology/ocs/planner.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/error.h"
#include "core/names.h"
#include "topology/ocs/embedding.h"

namespace podsim {
namespace {

void update(std::set<std::uint32_t>& down, const std::set<std::uint32_t>& failed,
            const std::set<std::uint32_t>& repaired, std::uint32_t count, std::string_view what) {
  for (const std::uint32_t number : failed) {
    if (number >= count) throw InputError("there is no {0}:{1}; the pod has {0}:0 to {0}:{2}", what, number, count - 1);
    if (repaired.contains(number)) throw InputError("{}:{} cannot both fail and be repaired", what, number);
    down.insert(number);
  }
  for (const std::uint32_t number : repaired) {
    if (down.erase(number) == 0) throw InputError("{}:{} is not down, so it cannot be repaired", what, number);
  }
}

std::size_t count_new(const PodState& before, const PodState& after) {
  const std::set<Circuit> old(before.circuits.begin(), before.circuits.end());
  return std::ranges::count_if(after.circuits, [&](const Circuit& circuit) { return !old.contains(circuit); });
}

/// A slice whose cubes must be chosen.
struct Pending {
  std::size_t index;   // among the new state's slices
  const Slice* old;    // null if it is new
  std::size_t needed;  // cubes in its new shape
  std::size_t held;    // healthy cubes that it has now
};

class Planner {
 public:
  Planner(const CubePod& pod, const PodState& old, const PodChanges& changes)
      : pod_(pod), old_(old), state_{old.slices, {}, old.down} {
    update(state_.down.cubes, changes.failed.cubes, changes.repaired.cubes, pod.cubes(), "cube");
    update(state_.down.switches, changes.failed.switches, changes.repaired.switches, pod.switches(), "ocs");
    for (const std::string& name : changes.releases) {
      const std::string& released = old.slice(name).name;
      std::erase_if(state_.slices, [&](const Slice& slice) { return slice.name == released; });
    }
    Names named;
    for (const Slice& slice : changes.slices) {
      check_slice_name(slice.name);
      at_place(fmt::format("slice {}", quote(slice.name)), [&] { return pod.torus_of(slice.shape); });
      if (find_name(slice.name, named)) throw InputError("slice {} is given twice", quote(slice.name));
      named.emplace_back(slice.name);
      if (const auto index = find_name(slice.name, names_of(state_.slices))) {
        state_.slices[*index].shape = slice.shape;
      } else {
        state_.slices.push_back({slice.name, slice.shape, {}});
      }
    }
  }

  /// Tries a few orders, since an early slice may break up wiring that a later one could have kept.
  PodState run() {
    std::vector<Pending> pending = pending_slices();
    std::vector<std::size_t> order(pending.size());
    std::iota(order.begin(), order.end(), 0);
    const PodState start = state_;
    PodState best = place_all(pending);
    const auto attempt = [&](const std::vector<Pending>& slices) {
      state_ = start;
      try {
        PodState trial = place_all(slices);
        if (count_new(old_, trial) < count_new(old_, best)) best = std::move(trial);
      } catch (const InputError&) {
        return;  // a slice may need the cubes that a later one gives up
      }
    };
    if (old_.circuits.empty() || pending.size() < 2) return best;
    if (pending.size() > 3) {
      std::ranges::stable_sort(pending, std::greater(), &Pending::needed);
      attempt(pending);
    }
    while (pending.size() <= 3 && std::ranges::next_permutation(order).found) {
      std::vector<Pending> slices;
      std::ranges::transform(order, std::back_inserter(slices), [&](std::size_t index) { return pending[index]; });
      attempt(slices);
    }
    return best;
  }

 private:
  PodState place_all(const std::vector<Pending>& slices) {
    for (const Pending& pending : slices) place(pending);
    for (const Slice& slice : state_.slices) {
      std::ranges::copy_if(pod_.circuits_for(slice), std::back_inserter(state_.circuits), [&](const Circuit& circuit) {
        return !state_.down.switches.contains(circuit.optical_switch);
      });
    }
    std::ranges::sort(state_.circuits);
    check_state(pod_, state_);
    return state_;
  }

  bool is_healthy(Cube cube) const { return !state_.down.cubes.contains(cube); }

  /// Returns the slices to place. Those that shrink come first, since they free cubes, and new ones last.
  std::vector<Pending> pending_slices() const {
    std::vector<Pending> pending;
    for (std::size_t index = 0; index < state_.slices.size(); ++index) {
      const Slice& slice = state_.slices[index];
      const Slice* old = slice.cubes.empty() ? nullptr : &old_.slice(slice.name);
      const auto held =
          static_cast<std::size_t>(std::ranges::count_if(slice.cubes, [&](Cube cube) { return is_healthy(cube); }));
      if (old != nullptr && old->shape == slice.shape && held == slice.cubes.size()) continue;
      pending.push_back({index, old, chips_in(slice.shape.shape) / pod_.chips_per_cube(), held});
    }
    std::ranges::stable_sort(pending, {},
                             [](const Pending& one) { return std::pair(one.old == nullptr, one.needed > one.held); });
    return pending;
  }

  /// Returns the healthy cubes that the slice may take: its own first, and then those of no slice.
  std::vector<Cube> available_to(const Slice& slice) const {
    std::vector<bool> taken(pod_.cubes());
    for (const Slice& other : state_.slices) {
      for (const Cube cube : other.cubes) taken[cube] = true;
    }
    std::vector<Cube> available = slice.cubes;
    for (Cube cube = 0; cube < pod_.cubes(); ++cube) {
      if (!taken[cube]) available.push_back(cube);
    }
    std::erase_if(available, [&](Cube cube) { return !is_healthy(cube); });
    return available;
  }

  /// A face counts as wired if any of its circuits is there and still works.
  Successors old_wiring() const {
    Successors wired(pod_.cubes(), std::vector(pod_.switches() / pod_.face_positions(), no_cube));
    for (const Circuit& circuit : old_.circuits) {
      if (state_.down.switches.contains(circuit.optical_switch)) continue;
      wired[circuit.from][circuit.optical_switch / pod_.face_positions()] = circuit.to;
    }
    return wired;
  }

  /// Returns, for each place of the new shape, the healthy cube that has the same coordinates now, or no_cube.
  std::vector<Cube> current_cubes(const Slice& old, const SliceShape& shape) const {
    const Lattice before = pod_.places_of(old.shape);
    const Lattice after = pod_.places_of(shape);
    std::vector<Cube> cubes;
    for (std::uint32_t place = 0; place < after.chips(); ++place) {
      const std::uint32_t old_place = before.chip_at(after.position(place));
      const bool stays = before.position(old_place) == after.position(place) && is_healthy(old.cubes[old_place]);
      cubes.push_back(stays ? old.cubes[old_place] : no_cube);
    }
    return cubes;
  }

  [[noreturn]] void refuse(const Slice& slice, std::size_t needed, std::size_t available) const {
    const auto fitting = pod_.shapes(static_cast<std::uint32_t>(available) * pod_.chips_per_cube(), false);
    throw InputError(
        "too few healthy cubes: slice {} ({}) needs {}, but {} of the pod's {} are healthy and free for it ({} down); "
        "{}",
        quote(slice.name), format_slice_shape(slice.shape), needed, available, pod_.cubes(), state_.down.cubes.size(),
        available == 0 ? "release or shrink another slice"
                       : fmt::format("{} or smaller would fit, or release or shrink another slice",
                                     format_shape(fitting.front().shape)));
  }

  void place(const Pending& pending) {
    Slice& slice = state_.slices[pending.index];
    const EmbeddingProblem problem{
        pod_.successors(slice.shape), old_wiring(), available_to(slice),
        pending.old == nullptr ? std::vector<Cube>() : current_cubes(*pending.old, slice.shape)};
    if (problem.available.size() < pending.needed) refuse(slice, pending.needed, problem.available.size());
    slice.cubes = embed(problem);
  }

  const CubePod& pod_;
  const PodState& old_;
  PodState state_;
};

}  // namespace

std::size_t moved_in(const Slice& slice, const PodState& before, const PodState& after) {
  const std::set<Circuit> old(before.circuits.begin(), before.circuits.end());
  const std::set<Cube> cubes(slice.cubes.begin(), slice.cubes.end());
  return std::ranges::count_if(
      after.circuits, [&](const Circuit& circuit) { return cubes.contains(circuit.from) && !old.contains(circuit); });
}

Plan plan_pod(const CubePod& pod, const PodState& old, const PodChanges& changes) {
  Plan plan{Planner(pod, old, changes).run()};
  plan.moved_circuits = count_new(old, plan.state);
  if (plan.moved_circuits > 0) plan.reconfigure_time = pod.ocs().reconfigure_time;
  return plan;
}

}  // namespace podsim
