#include "topology/ocs/pod_state.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/names.h"

namespace podsim {
namespace {

void check_number(std::uint32_t number, std::uint32_t count, std::string_view what) {
  if (number >= count) throw InputError("there is no {} {}; the pod has 0 to {}", what, number, count - 1);
}

/// Returns the slice that each cube is in, or null.
std::vector<const Slice*> check_slices(const CubePod& pod, const PodState& state) {
  std::vector<const Slice*> owners(pod.cubes());
  Names names;
  for (const Slice& slice : state.slices) {
    at_place(fmt::format("slice {}", quote(slice.name)), [&] {
      check_slice_name(slice.name);
      if (find_name(slice.name, names)) throw InputError("another slice has this name");
      const std::uint32_t needed = pod.torus_of(slice.shape).chips() / pod.chips_per_cube();
      if (slice.cubes.size() != needed) {
        throw InputError("{} takes {} cubes, but {} are listed", format_shape(slice.shape.shape), needed,
                         slice.cubes.size());
      }
      for (const Cube cube : slice.cubes) {
        check_number(cube, pod.cubes(), "cube");
        if (owners[cube] != nullptr) {
          throw InputError("cube {} is already in slice {}", cube, quote(owners[cube]->name));
        }
        owners[cube] = &slice;
      }
    });
    names.emplace_back(slice.name);
  }
  return owners;
}

std::string place_of_circuit(std::size_t index) { return fmt::format("circuits[{}]", index); }

void check_ports(const CubePod& pod, const PodState& state) {
  std::map<std::tuple<std::uint32_t, Cube, char>, std::size_t> users;
  for (std::size_t index = 0; index < state.circuits.size(); ++index) {
    const Circuit& circuit = state.circuits[index];
    at_place(place_of_circuit(index), [&] {
      check_number(circuit.optical_switch, pod.switches(), "optical switch");
      for (const auto& end : {std::pair(circuit.from, '+'), std::pair(circuit.to, '-')}) {
        check_number(end.first, pod.cubes(), "cube");
        const auto user = users.try_emplace({circuit.optical_switch, end.first, end.second}, index);
        if (user.second) continue;
        throw InputError(
            "the port of cube {}'s {} face on switch {} is used twice, also by {}; a port takes one circuit", end.first,
            end.second, circuit.optical_switch, place_of_circuit(user.first->second));
      }
    });
  }
}

void check_wiring(const CubePod& pod, const PodState& state, const std::vector<const Slice*>& owners) {
  std::map<std::pair<std::uint32_t, Cube>, Cube> wanted;
  for (const Slice& slice : state.slices) {
    for (const Circuit& circuit : pod.circuits_for(slice)) wanted[{circuit.optical_switch, circuit.from}] = circuit.to;
  }
  for (std::size_t index = 0; index < state.circuits.size(); ++index) {
    const Circuit& circuit = state.circuits[index];
    const Slice* owner = owners[circuit.from];
    if (owner == nullptr) {
      throw InputError("{}: cube {} is in no slice; remove its circuits", place_of_circuit(index), circuit.from);
    }
    const Cube right = wanted.at({circuit.optical_switch, circuit.from});
    if (circuit.to == right) continue;
    throw InputError(
        "{}: switch {} joins cube {} to cube {}, which does not make the {} of slice {}; that needs cube {}",
        place_of_circuit(index), circuit.optical_switch, circuit.from, circuit.to, format_slice_shape(owner->shape),
        quote(owner->name), right);
  }
}

}  // namespace

const Slice& PodState::slice(std::string_view name) const {
  if (slices.empty()) throw InputError("the pod has no slices, so none is named {}", quote(name));
  return slices[require_name(name, names_of(slices), "slice")];
}

void check_slice_name(std::string_view name) {
  if (name.empty() || !is_plain_text(name) || name != trim(name) ||
      name.find_first_of("=,") != std::string_view::npos) {
    throw InputError("{} cannot name a slice; use plain text without '=' or ','", quote(name));
  }
}

void check_state(const CubePod& pod, const PodState& state) {
  at_place("down", [&] {
    for (const Cube cube : state.down.cubes) check_number(cube, pod.cubes(), "cube");
    for (const std::uint32_t number : state.down.switches) check_number(number, pod.switches(), "optical switch");
  });
  const std::vector<const Slice*> owners = check_slices(pod, state);
  check_ports(pod, state);
  check_wiring(pod, state, owners);
}

std::vector<ChipLink> missing_links(const CubePod& pod, const PodState& state, const Slice& slice) {
  std::vector<Circuit> working = state.circuits;
  std::erase_if(working, [&](const Circuit& circuit) { return state.down.switches.contains(circuit.optical_switch); });
  std::vector<ChipLink> made = pod.links_of(slice, working);
  std::ranges::sort(made);

  const Lattice torus = pod.torus_of(slice.shape);
  std::vector<ChipLink> missing;
  for (Chip chip = 0; chip < torus.chips(); ++chip) {
    for (const int axis : torus.linked_axes()) {
      const ChipLink link{chip, torus.step(chip, direction_of(axis, false))};
      if (!std::ranges::binary_search(made, link)) missing.push_back(link);
    }
  }
  ensure(made.size() + missing.size() == std::size_t{torus.chips()} * torus.axes(),
         "circuits make links that are not the torus's");
  return missing;
}

}  // namespace podsim
