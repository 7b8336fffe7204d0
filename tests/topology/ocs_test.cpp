#include <algorithm>
#include <bit>

#include "settings/pod.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/ocs/goodput.h"
#include "topology/ocs/planner.h"

namespace podsim::test {
namespace {

CubePod pod_of(const std::string& line) { return read_cube_pod(Point(study_of(line).front())); }

PodChanges wanting(const std::string& name, const std::string& shape) {
  return {{{name, parse_slice_shape(shape), {}}}};
}

std::set<Circuit> circuits_at(const Slice& slice, const PodState& state) {
  std::set<Circuit> found;
  std::ranges::copy_if(state.circuits, std::inserter(found, found.end()),
                       [&](const Circuit& circuit) { return std::ranges::count(slice.cubes, circuit.from) > 0; });
  return found;
}

void check_ports(const CubePod& pod, const PodState& state) {
  std::set<std::pair<std::uint32_t, Cube>> plus;
  std::set<std::pair<std::uint32_t, Cube>> minus;
  for (const Circuit& circuit : state.circuits) {
    plus.insert({circuit.optical_switch, circuit.from});
    minus.insert({circuit.optical_switch, circuit.to});
  }
  std::set<Cube> cubes;
  std::size_t listed = 0;
  for (const Slice& slice : state.slices) {
    cubes.insert(slice.cubes.begin(), slice.cubes.end());
    listed += slice.cubes.size();
  }
  CHECK(cubes.size() == listed);
  CHECK(std::ranges::none_of(cubes, [&](Cube cube) { return state.down.cubes.contains(cube); }));
  CHECK(state.circuits.size() == listed * (pod.switches() - state.down.switches.size()));
  CHECK(plus.size() == state.circuits.size());
  CHECK(minus.size() == state.circuits.size());
}

/// The copper and the circuits make the generator's torus, less one link a cube for each switch that is down.
void check_graph(const CubePod& pod, const PodState& state, const Slice& slice) {
  const Rig rig(fmt::format("tpu-v4 shape={} twist={}", format_shape(slice.shape.shape), slice.shape.twist));
  std::vector<ChipLink> generated;
  for (LinkId link = 0; link < rig.fabric.links().size(); ++link) {
    generated.push_back({rig.fabric.source(link), rig.fabric.link(link).target});
  }
  std::vector<ChipLink> wired;
  for (const ChipLink& link : pod.links_of(slice, state.circuits)) {
    wired.insert(wired.end(), {link, {link.other, link.one}});
  }
  std::ranges::sort(generated);
  std::ranges::sort(wired);
  CHECK(std::ranges::includes(generated, wired));
  CHECK(generated.size() - wired.size() == 2 * slice.cubes.size() * state.down.switches.size());
  CHECK(missing_links(pod, state, slice).size() == slice.cubes.size() * state.down.switches.size());
}

SliceShape random_shape(const CubePod& pod, std::uint32_t cubes, Random& random) {
  const std::vector<SliceShape> shapes = pod.shapes(cubes * 64, true);
  return shapes[random.below(shapes.size())];
}

PodChanges random_changes(const CubePod& pod, const PodState& state, Random& random) {
  PodChanges changes;
  const std::string name(1, random.pick({'a', 'b', 'c', 'd', 'e', 'f'}));
  if (random.below(4) > 0) {
    changes.slices.push_back({name, random_shape(pod, random.pick({1, 2, 4, 4, 6, 8, 16, 32}), random), {}});
  }
  if (random.below(5) == 0 && !state.slices.empty()) {
    changes.releases.push_back(state.slices[random.below(state.slices.size())].name);
  }
  const auto toggle = [](std::uint32_t number, const auto& down, auto& failed, auto& repaired) {
    (down.contains(number) ? repaired : failed).insert(number);
  };
  if (random.below(3) == 0) toggle(random.below(24), state.down.cubes, changes.failed.cubes, changes.repaired.cubes);
  if (random.below(6) == 0) {
    toggle(random.pick({0, 21, 47}), state.down.switches, changes.failed.switches, changes.repaired.switches);
  }
  return changes;
}

void check_untouched(const PodState& before, const PodChanges& changes, const PodState& after) {
  for (const Slice& slice : before.slices) {
    const bool named = std::ranges::count(changes.slices, slice.name, &Slice::name) +
                           std::ranges::count(changes.releases, slice.name) >
                       0;
    if (named || std::ranges::any_of(slice.cubes, [&](Cube cube) { return changes.failed.cubes.contains(cube); })) {
      continue;
    }
    CHECK(after.slice(slice.name).cubes == slice.cubes);
    const auto on_steady_switches = [&](std::set<Circuit> circuits) {
      std::erase_if(circuits, [&](const Circuit& circuit) {
        return changes.failed.switches.contains(circuit.optical_switch) ||
               changes.repaired.switches.contains(circuit.optical_switch);
      });
      return circuits;
    };
    CHECK((on_steady_switches(circuits_at(slice, after)) == on_steady_switches(circuits_at(slice, before))));
  }
}

/// By trying every order of the healthy cubes.
std::size_t fewest_moves(const CubePod& pod, const PodState& before, const PodState& after) {
  std::set<Circuit> old(before.circuits.begin(), before.circuits.end());
  const Successors next = pod.successors(after.slices[0].shape);
  std::vector<Cube> cubes;
  for (Cube cube = 0; cube < pod.cubes(); ++cube) {
    if (!after.down.cubes.contains(cube)) cubes.push_back(cube);
  }
  std::size_t fewest = after.circuits.size();
  do {
    std::size_t moved = 0;
    for (std::size_t place = 0; place < next.size(); ++place) {
      for (std::uint32_t axis = 0; axis < 3; ++axis) {
        moved += old.contains({16 * axis, cubes[place], cubes[next[place][axis]]}) ? 0 : 16;
      }
    }
    fewest = std::min(fewest, moved);
  } while (std::ranges::next_permutation(cubes).found);
  return fewest;
}

}  // namespace

TEST_CASE("a circuit joins the chips at its position on two faces", "[topology]") {
  // Switch 16 + 6 is on the y axis at x = 2, z = 1. The slice is 4x8x4, with cube 9 at y = 0 and cube 7 at y = 4.
  const Slice slice{"a", parse_slice_shape("4x8x4"), {9, 7}};
  const ChipLink link = pod_of("tpu-v4").link_of(slice, {22, 7, 9});
  CHECK(link.one == 2 + 4 * 7 + 32);
  CHECK(link.other == 2 + 32);
}

TEST_CASE("a twist moves the wrapping faces of the short axes, and a spare all six faces", "[topology]") {
  const CubePod pod = pod_of("tpu-v4");
  const auto moved = [&](const std::string& shape, const PodChanges& changes) {
    return plan_pod(pod, plan_pod(pod, {}, wanting("a", shape)).state, changes).moved_circuits;
  };
  CHECK(moved("4x4x8", wanting("a", "4x4x8:twist")) == 2 * 2 * 16);
  CHECK(moved("4x8x8", wanting("a", "4x8x8:twist")) == 4 * 16);
  CHECK(moved("8x8x8", {.failed = {{3}, {}}}) == 6 * 16);
  CHECK(moved("8x8x8", wanting("a", "8x8x8")) == 0);
  CHECK(moved("8x8x8", {.failed = {{30}, {7}}}) == 0);
  // Halving a ring of four cubes closes each of its four lines with one new face.
  CHECK(moved("8x8x16", wanting("a", "8x8x8")) == 4 * 16);
}

TEST_CASE("any sequence of changes keeps the pod sound and leaves other slices alone", "[topology]") {
  const CubePod pod = pod_of("tpu-v4");
  int planned = 0;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    PodState state;
    for (int step = 0; step < 25; ++step) {
      CAPTURE(seed, step);
      const PodChanges changes = random_changes(pod, state, random);
      Plan plan;
      const std::string complaint = refusal([&] { plan = plan_pod(pod, state, changes); });
      if (complaint.starts_with("too few healthy cubes")) continue;
      REQUIRE(complaint == "(accepted)");
      check_ports(pod, plan.state);
      for (const Slice& slice : plan.state.slices) check_graph(pod, plan.state, slice);
      check_untouched(state, changes, plan.state);
      state = plan.state;
      ++planned;
    }
  }
  CHECK(planned > 100);
}

TEST_CASE("on a small pod the planner moves as few circuits as an exhaustive search", "[topology]") {
  const CubePod pod = pod_of("tpu-v4 scale_up.chips=512");
  Random random(12);
  for (int trial = 0; trial < 25; ++trial) {
    const SliceShape from = random_shape(pod, random.pick({2, 4, 6, 8}), random);
    const PodState before = plan_pod(pod, {}, {{{"a", from, {}}}}).state;
    PodChanges changes{{{"a", random_shape(pod, random.pick({2, 4, 6, 8}), random), {}}}};
    if (chips_in(changes.slices[0].shape.shape) < 512) changes.failed.cubes = {random.below(8)};
    CAPTURE(format_slice_shape(from), format_slice_shape(changes.slices[0].shape));
    const Plan plan = plan_pod(pod, before, changes);
    CHECK(plan.moved_circuits == fewest_moves(pod, before, plan.state));
  }
}

TEST_CASE("a slice that shrinks makes room for one that grows, in either order", "[topology]") {
  const CubePod pod = pod_of("tpu-v4");
  const SliceShape small{{4, 16, 16}};
  const SliceShape large{{12, 16, 16}};
  const PodState full = plan_pod(pod, {}, {{{"a", small, {}}, {"b", large, {}}}}).state;
  CHECK(plan_pod(pod, full, {{{"a", large, {}}, {"b", small, {}}}}).state.slice("a").cubes.size() == 48);
}

TEST_CASE("a released slice's wiring goes to the slice that can keep it, in any order", "[topology]") {
  const CubePod pod = pod_of("tpu-v4");
  const PodState before = plan_pod(pod, {}, wanting("b", "8x8x8")).state;
  PodChanges changes{{wanting("x", "4x4x8").slices[0], wanting("y", "8x8x8").slices[0]}, {"b"}};
  CHECK(plan_pod(pod, before, changes).moved_circuits == 2 * 48);
}

TEST_CASE("goodput equals the average over every pattern of failed cubes", "[topology]") {
  const CubePod pod = pod_of("tpu-v4 scale_up.chips=448");
  const double healthy = std::pow(0.98, 16);
  Goodput expected{0, 0};
  for (unsigned pattern = 0; pattern < 1U << 7; ++pattern) {
    const int up = std::popcount(pattern);
    const double chance = std::pow(healthy, up) * std::pow(1 - healthy, 7 - up);
    expected.with_ocs += chance * (up - up % 3) / 7;
    for (const unsigned block : {0007U, 0070U}) expected.wired += (pattern & block) == block ? chance * 3 / 7 : 0;
  }
  CHECK_THAT(goodput(pod, 3, 0.98).with_ocs, near(expected.with_ocs));
  CHECK_THAT(goodput(pod, 3, 0.98).wired, near(expected.wired));
  CHECK(goodput(pod, 7, 1).with_ocs == 1);
  CHECK(goodput(pod, 1, 0).with_ocs == 0);
}

}  // namespace podsim::test
