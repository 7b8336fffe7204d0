#include "tests/support/fabrics.h"

#include "core/error.h"
#include "settings/values.h"
#include "sweep/run.h"
#include "sweep/study_loader.h"
#include "topology/builder/builder.h"
#include "topology/scale_out/registry.h"
#include "topology/scale_up/registry.h"
#include "workloads/collective/call_keys.h"

namespace podsim::test {
namespace {

std::string random_clos(Random& random) {
  // 12 ports make three tiers from 73 chips on.
  std::string line = fmt::format(" scale_out.ports={}", random.pick({12, 16, 64}));
  line += fmt::format(" scale_out.oversubscription={}", random.pick({1.0, 2.0, 2.5}));
  line += fmt::format(" scale_out.core_oversubscription={}", random.pick({1, 4}));
  line += fmt::format(" scale_out.balancing={}", random.pick({"ecmp", "spray"}));
  line += fmt::format(" scale_out.queue_pairs={}", random.pick({1, 2}));
  return line + fmt::format(" scale_out.packet_size={}", random.pick({4096, 2048}));
}

void add_generated(std::string_view kind, Random& random, std::vector<std::string>& lines) {
  const std::string domain = fmt::format("roce scale_up.kind={} scale_up.bandwidth=100GB/s", kind);
  for (const int ranks : {1, 2, 3, 7, 12, 72}) {
    lines.push_back(fmt::format("{} ranks={} scale_up.links={}", domain, ranks, random.pick({1, 3})));
  }
  for (const int chips : {1, 2, 5, 6, 9}) {
    // A torus comes only in whole domains.
    int ranks = chips * random.pick({2, 3, 7, 13});
    if (kind != "torus") ranks += static_cast<int>(random.below(chips));
    std::string line = fmt::format("{} scale_up.chips={} ranks={}", domain, chips, ranks);
    line += fmt::format(" scale_out.wiring={}", random.pick({"rails", "top-of-rack"}));
    lines.push_back(line + random_clos(random));
  }
}

void add_scale_out(const ScaleOutGenerator& generator, std::vector<std::string>& lines) {
  for (const char* system : {"roce ranks=5", "roce ranks=70", "h100 ranks=40"})
    lines.push_back(fmt::format("{} scale_out.kind={}", system, generator.name));
}

/// Blocks of whole servers, blocks that split servers or tori, and blocks of lone chips with faults.
void add_blocks(std::vector<std::string>& lines) {
  for (const char* line :
       {"h100 ranks=28 scale_out.chips_per_block=8 scale_out.ports_per_block=6 scale_out.flow_control=pfc",
        "h100 ranks=24 scale_out.chips_per_block=6 scale_out.planes=2",
        "trn2 ranks=32 scale_out.chips_per_block=12 scale_out.routing=direct",
        "roce ranks=12 scale_out.chips_per_block=3 scale_out.ports_per_block=6 "
        "faults=link:leaf0-leaf1:down,link:leaf1-leaf2.0:30%,link:leaf2-leaf3:down"})
    lines.push_back(fmt::format("{} scale_out.kind=direct-connect", line));
}

std::vector<std::string> make_assortment() {
  std::vector<std::string> lines{
      "ideal-torus shape=3x3x6 twist=true",
      "ideal-torus shape=3x3x3x3",
      "ideal-torus shape=2x5",
      "ideal-torus shape=3x5 scale_up.wrap=false,false library.rings=all-ports",
      "tpu-v4 shape=4x4x8 twist=true",
      "tpu-v4 shape=2x2x4 ranks=48",
      "tpu-v7 ranks=64",
      "tpu-v7 ranks=32 scale_out.kind=none",
      "trn2-ultraserver ranks=16",
      "trn2-ultraserver ranks=128",
      "gb200-nvl72 ranks=13 scale_up.chips=12",
      "gb200-nvl72 ranks=40 scale_up.chips=20",
      "h100 ranks=48 group_size=6",
      "h100 ranks=24 placement=random",
      "h100 ranks=32 group_size=8 placement=random seed=5",
      "gb200-nvl72 ranks=18 ranks_per_domain=6",
      "ideal-torus shape=3x4 placement=random",
      "gaudi3 ranks=16",
      "h100 ranks=48 group_size=12 group_stride=2",
      "roce ranks=96 group_size=8 group_stride=12",
      "trn2-ultraserver ranks=128 group_stride=8",
      "ideal-torus shape=4x3x6 group_size=12",
      "ideal-torus shape=4x3x6 group_size=9 group_stride=2",
      "ideal-torus shape=3x3x6 twist=true group_size=18 group_stride=3",
      "ideal-torus shape=6 faults=link:chip0-chip1:down",
      "ideal-torus shape=2x5 faults=link:chip2-chip4:down",
      "ideal-torus shape=3x3x6 twist=true group_size=9 faults=link:chip0-chip1:down",
      damaged_torus("shape=4x4x4", 3, 1),
      damaged_torus("shape=3x3x6 twist=true", 12, 2),
      damaged_torus("shape=5x6", 9, 3),
      "trn2-ultraserver ranks=128 faults=link:chip64-chip65:down,link:chip0-chip1:30%",
      std::string("h100 ranks=24 scale_out.balancing=spray "
                  "faults=link:chip9-switch4:down,switch:switch1:down,link:chip1-leaf1:50%,link:leaf0-spine0.3:down"),
      "ideal-full-mesh ranks=6 faults=link:chip0-chip1:down,link:chip0-chip2:down,link:chip3-chip4:25%",
      "trn3-ultraserver ranks=12 scale_up.chips=12 faults=link:chip0-chip6:down,link:chip1-switch0:down",
      "ideal-clos ranks=12 scale_out.chips_per_leaf=2 faults=link:leaf0-spine0:down,link:leaf1-spine1:10%",
      "roce ranks=27 scale_out.ports=6 faults=switch:core0:down,link:leaf0-spine1:down,link:leaf4-spine3:down",
      "roce ranks=27 scale_out.ports=6 scale_out.balancing=spray faults=switch:spine1:down,link:spine0-core0:down",
      std::string("roce ranks=12 scale_out.ports=6 "
                  "faults=link:leaf0-spine0:down@3us,link:leaf1-spine1:50%@5us,link:leaf0-spine0:100%@9us"),
      "ideal-torus shape=3x4 faults=link:chip0-chip1:down@2us,link:chip4-chip5:20%@1us",
      "gb200-nvl72 ranks=6 faults=switch:switch0:down@30us",
      std::string("roce ranks=12 scale_out.ports=6 scale_out.congestion_control=dcqcn scale_out.pause_at=30kB "
                  "scale_out.dcqcn.kmin=1kB scale_out.dcqcn.kmax=20kB"),
      "h100 ranks=16 scale_out.congestion_control=dcqcn scale_out.dcqcn.kmin=0 scale_out.dcqcn.kmax=20kB"};
  for (const char* preset : {"ideal-switch", "ideal-torus", "ideal-full-mesh", "ideal-clos", "h100", "roce"}) {
    for (const int ranks : {1, 2, 3, 7, 72}) lines.push_back(fmt::format("{} ranks={}", preset, ranks));
  }
  Random random(2024);
  for (const int ranks : {13, 100, 150}) lines.push_back(fmt::format("roce ranks={}", ranks) + random_clos(random));
  for (const DomainGenerator& generator : domain_generators()) add_generated(generator.name, random, lines);
  add_scale_out(scale_out_generators().front(), lines);
  lines.emplace_back("roce ranks=27 scale_out.ports=6 scale_out.balancing=adaptive");
  lines.emplace_back(
      "roce ranks=12 scale_out.ports=6 scale_out.transport=ultra-ethernet scale_out.balancing=adaptive "
      "faults=link:leaf0-spine0:30%@3us");
  // Later additions go last, so that the seeded samples of the fabrics above stay the same.
  for (const ScaleOutGenerator& generator : scale_out_generators().subspan(1)) add_scale_out(generator, lines);
  add_blocks(lines);
  return lines;
}

}  // namespace

std::string damaged_torus(const std::string& shape, int dead_links, std::uint64_t seed) {
  std::string line = "ideal-torus " + shape;
  const Lattice torus = Rig(line).fabric.blueprint().torus.value();
  Random random(seed);
  for (int link = 0; link < dead_links; ++link) {
    const Chip chip = random.below(torus.chips());
    line +=
        (link == 0 ? " faults=" : ",") + format_fault({chip, torus.step(chip, random.below(2 * torus.shape().size()))});
  }
  return line;
}

std::string traffic(std::string transfers) {
  std::ranges::replace(transfers, ';', '\n');
  return " traffic=src,dst,bytes,start_s\n" + transfers;
}

std::vector<Settings> study_of(const std::string& line) {
  const auto words = split(line, " ");
  Settings flags{{"system", {{std::string(words.front())}, "--system"}}};
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::array sides{word.substr(0, word.find('=')), word.substr(word.find('=') + 1)};
    const Key& key = all_keys().require(sides.at(0));
    flags[std::string(key.name)] = make_setting(key, {std::string(sides.at(1))}, std::string(key.name));
  }
  return load_study(std::nullopt, flags).systems;
}

Rig::Rig(const std::string& line)
    : settings(study_of(line).front()),
      system(read_system(Point(settings))),
      fabric(build_fabric(blueprint_of(point(), system))) {
  if (takes_key(point(), "collective") && takes_key(point(), "size"))
    call = read_call(point(), run_settings().placement, system, fabric.blueprint());
}

Simulation Rig::simulate(int threads) const {
  const auto workload = read_workload(point(), system, fabric.blueprint());
  const RunContext context{threads, true};
  CollectiveLibrary library(fabric, system.library, workload->settings().seed, context);
  return workload->simulate(fabric, library, context).front().simulation;
}

const Groups& Rig::groups(const Algorithm& algorithm) const {
  return call.groups.for_algorithm(algorithm, system.library);
}

Program Rig::program(const Algorithm& algorithm, std::uint64_t bytes) const {
  const std::vector<ProtocolId> protocols = protocols_for(algorithm, system.library, call.groups.by_domain(), {bytes});
  return build_program({&algorithm, protocols[bytes % protocols.size()]}, groups(algorithm), system.library, {bytes});
}

std::vector<const Algorithm*> Rig::usable() const {
  std::vector<const Algorithm*> found;
  for (const Algorithm& algorithm : algorithms()) {
    if (is_expert_exchange(algorithm.collective)) continue;  // these have no size, and tests of their own
    if (why_unsupported(algorithm, groups(algorithm)).empty()) found.push_back(&algorithm);
  }
  return found;
}

Simulation simulate_line(const std::string& line, int threads) { return Rig(line).simulate(threads); }

double time_of(const std::string& line) { return simulate_line(line).outcome.time_s; }

Table rows_of(const std::string& line, int threads) { return run_sweep(Sweep(study_of(line)), {threads}); }

const std::vector<std::string>& assorted_fabrics() {
  static const std::vector<std::string> lines = [] {
    std::vector<std::string> all = make_assortment();
    std::erase_if(all, [index = 0](const std::string&) mutable { return index++ % PODSIM_FABRIC_STRIDE != 0; });
    return all;
  }();
  return lines;
}

}  // namespace podsim::test
