// Fuzzes the readers of Slurm's topology.conf and of its host lists.
#include "fuzz/target.h"
#include "settings/graphs/hostlist.h"
#include "settings/graphs/slurm_topology.h"

namespace podsim {
namespace {

void ensure_sound(const SlurmTopology& topology) {
  for (std::size_t index = 0; index < topology.switches.size(); ++index) {
    for (const std::uint32_t parent : topology.switches[index].parents)
      ensure(parent > index && parent < topology.switches.size(), "a switch comes after its parent");
  }
  for (const SlurmTopology::Host& host : topology.nodes) {
    ensure(host.leaves.empty() == topology.switches.empty(), "a node has no leaf");
    for (const std::uint32_t leaf : host.leaves) ensure(topology.switches.at(leaf).level == 0, "a leaf is too high");
    ensure(topology.blocks.empty() || host.place < topology.blocks.at(host.block).nodes, "a node is outside its block");
  }
}

}  // namespace

void fuzz(std::string_view input) {
  unless_refused([&] { return expand_hostlist(input); });
  const auto topology = unless_refused([&] { return parse_slurm_topology(input, "topology.conf"); });
  if (!topology) return;
  ensure_sound(*topology);
  // Reading a million names a second time would only slow the search.
  if (topology->nodes.size() > 10'000) return;
  const SlurmTopology stored = parse_slurm_topology(topology->text, "stored");
  ensure(stored.text == topology->text && stored.node_named == topology->node_named, "a stored topology differs");
}

}  // namespace podsim
