// The routes round dead optical switches. A textbook torus with the same dead links gives the plain detours.
#include <algorithm>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

// One switch of the x axis of 4x4x4, and one of the z axis of a twisted 4x4x8.
constexpr const char* cube_without_switch = " shape=4x4x4 faults=link:chip3-chip0:down";
constexpr const char* twist_without_switch =
    " shape=4x4x8 twist=true faults=link:chip53-chip69:down,link:chip117-chip5:down";

/// Returns the chips that a packet visits after its source.
std::vector<Node> chips_visited(const Fabric& fabric, Chip from, Chip to, std::uint64_t packet) {
  const Network& network = fabric.network(Tier::scale_up);
  std::vector<Node> visited;
  Node node = from;
  for (Route route = network.route(fabric, {from, to, packet}); route != 0;) {
    const LinkId link = network.forward(fabric, node, route);
    ensure(fabric.capacity(link) > 0, "a packet took a dead link");
    node = fabric.link(link).target;
    visited.push_back(node);
  }
  return visited;
}

/// Returns how many virtual channels a packet uses: one, and another for each turn to an earlier axis.
int channels_used(const Fabric& fabric, Node from, const std::vector<Node>& visited) {
  int channels = 1;
  std::uint16_t last_kind = 0;
  for (const Node next : visited) {
    const std::uint16_t kind = fabric.link(fabric.links_between(from, next).at(0)).kind;
    channels += kind < last_kind ? 1 : 0;
    last_kind = kind;
    from = next;
  }
  return channels;
}

/// Returns whether two chips are consecutive or neighbours, or share a plane or a half of the slice.
bool share_a_group(const Fabric& fabric, Chip one, Chip other) {
  const Lattice& torus = fabric.blueprint().torus.value();
  return (one + 1) % fabric.chips() == other || (other + 1) % fabric.chips() == one ||
         2 * one / fabric.chips() == 2 * other / fabric.chips() || !fabric.links_between(one, other).empty() ||
         torus.position(one)[0] == torus.position(other)[0] || torus.position(one)[1] == torus.position(other)[1];
}

double all_to_all_time(const std::string& line) { return time_of(line + " collective=all-to-all size=1GiB"); }

}  // namespace

TEST_CASE("optimised routes are shortest, use two virtual channels, and spare planes and halves", "[topology]") {
  for (const std::string slice : {cube_without_switch, twist_without_switch}) {
    const Rig pod("tpu-v4" + slice);
    const Rig plain("ideal-torus" + slice);
    const Chip chips = pod.fabric.chips();
    int changed = 0;
    int wrong = 0;
    for (std::uint32_t pair = 0; pair < chips * chips; ++pair) {
      const Chip from = pair / chips;
      const Chip to = pair % chips;
      if (from == to) continue;
      const std::vector<Node> visited = chips_visited(pod.fabric, from, to, from);
      if (visited == chips_visited(plain.fabric, from, to, from)) continue;
      ++changed;
      const bool is_right = visited.back() == to && !share_a_group(pod.fabric, from, to) &&
                            visited.size() == length_of(pod.fabric.blueprint().torus->shortest(from, to).front()) &&
                            channels_used(pod.fabric, from, visited) <= 2;
      wrong += is_right ? 0 : 1;
    }
    CAPTURE(slice);
    CHECK(changed > 0);
    CHECK(wrong == 0);
  }
}

TEST_CASE("only a link that is dead in every cube is a dead optical switch", "[topology]") {
  const auto gain = [](const std::string& slice) {
    return all_to_all_time("tpu-v4 scale_up.cube=2x2x2" + slice) / all_to_all_time("tpu-v4" + slice);
  };
  // Routes are not optimised for cubes of side 2, so those give the plain detours at the same rates.
  CHECK(gain(twist_without_switch) > 1.04);
  CHECK(gain(" shape=4x4x8 twist=true faults=link:chip53-chip69:down") == 1);
  CHECK(gain(" shape=4x4x4 faults=link:chip0-chip1:down") == 1);
}

TEST_CASE("routes round a dead optical switch do not deadlock, or depend on the threads", "[topology]") {
  const std::string line = std::string("tpu-v4") + twist_without_switch +
                           ",link:chip0-chip1:down collective=all-to-all size=1MB engine=packet scale_up.credits=2";
  CHECK(simulate_line(line, 1).outcome.time_s == simulate_line(line, 2).outcome.time_s);
}

TEST_CASE("dead optical switches that cut a slice in two fail its row", "[topology]") {
  std::string line = "tpu-v4 shape=4x4x8 collective=all-to-all faults=";
  for (int chip = 48; chip < 64; ++chip) {
    line += fmt::format("{}link:chip{}-chip{}:down,link:chip{}-chip{}:down", chip == 48 ? "" : ",", chip, chip + 16,
                        chip + 64, chip - 48);
  }
  CHECK_THAT(to_text(rows_of(line).at("status", 0)), says("off from chip0"));
}

}  // namespace podsim::test
