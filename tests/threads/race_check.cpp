// Runs every part of the packet engine on several threads, and compares each run with one on a single thread. It needs
// only the libraries up to the engine, so that a build under ThreadSanitizer is quick.
#include <iostream>
#include <numeric>

#include "collectives/assemble.h"
#include "collectives/uneven.h"
#include "engine/flow/flow_engine.h"
#include "engine/packet/packet_engine.h"
#include "topology/builder/builder.h"

namespace podsim {
namespace {

struct Case {
  const char* name;
  std::optional<ScaleUp> scale_up;
  std::optional<ScaleOut> scale_out;
  std::vector<const char*> faults;
};

constexpr std::uint32_t ranks = 16;

std::vector<Case> make_cases() {
  constexpr Time microsecond{1'000'000};
  const Cable cable{{50e9}, microsecond};
  const ScaleOut credits{.cable = cable, .ports = 4};
  ScaleOut pfc = credits;
  pfc.queue_pairs = 2;
  pfc.roce = {
      .flow_control = FlowControl::pfc,
      .xoff = Bytes{20'000},
      .ack_interval = 4,
      .retransmit_timeout = microsecond * 200,
      .dcqcn = Dcqcn{{0}, {20'000}, 0.5, 0.1, microsecond, microsecond, microsecond, {}, 1, {1e9}, {1e9}, {1e9}}};
  ScaleOut lossy = pfc;
  lossy.balancing = Balancing::spray;
  lossy.roce.flow_control = FlowControl::none;
  lossy.roce.loss_rate = 0.01;
  // Both ends of a link count drops: the sender when its buffer overflows, and the receiver when a packet is lost.
  ScaleOut overflowing = lossy;
  overflowing.roce.switch_buffer = Bytes{30'000};
  ScaleOut trimming{.cable = cable, .ports = 4, .balancing = Balancing::reps, .ultra_ethernet = UltraEthernet{}};
  trimming.roce.loss_rate = 0.01;
  ScaleOut adaptive = trimming;
  adaptive.balancing = Balancing::adaptive;
  const ScaleUp server{
      .kind = "switched", .cable = cable, .chips = 4, .switches = 2, .links = 2, .switches_reduce = true};
  const ScaleUp torus{"torus", cable};
  const ScaleUp mesh{"full-mesh", cable};
  std::vector<Case> cases;
  cases.push_back({"torus", torus, {}, {"link:chip0-chip1:down@3us"}});
  cases.push_back({"mesh", mesh, {}, {"link:chip0-chip9:down"}});
  cases.push_back({"credits", server, credits, {"link:chip0-switch0:down", "switch:core0:down@4us"}});
  cases.push_back({"pfc", server, pfc, {"switch:core0:down@4us", "link:chip3-leaf1:50%"}});
  cases.push_back({"loss", {}, lossy, {}});
  cases.push_back({"loss and overflow", {}, overflowing, {}});
  cases.push_back({"Ultra Ethernet", {}, trimming, {}});
  cases.push_back({"Ultra Ethernet, adaptive", server, adaptive, {"link:spine0-core0:30%", "switch:core1:down@4us"}});
  return cases;
}

std::vector<Program> make_programs(const Blueprint& blueprint) {
  const Groups groups(blueprint, Grouping::everyone(ranks));
  std::vector<Program> programs;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective > Collective::all_to_all || !why_unsupported(algorithm, groups).empty()) continue;
    programs.push_back(build_program({&algorithm}, groups, {}, {400'000}));
    for (Stage& stage : programs.back().stages) stage.costs.send_rate = {80e9};
  }
  PairSizes sizes{std::make_shared<std::vector<double>>(zipf_shares(ranks, 1)), ranks, 400'000,
                  std::vector<std::uint32_t>(ranks)};
  std::iota(sizes.position_of_chip.begin(), sizes.position_of_chip.end(), 0);
  programs.push_back(build_program({&algorithm_named("direct", Collective::all_to_all)}, groups, {}, {1}));
  make_uneven(programs.back(), std::make_shared<PairSizes>(sizes), {});
  for (Chip chip = 1; chip < ranks; ++chip) programs.back().add(transfer_stage(chip, 0, {100'000}));
  Program& chain = programs.emplace_back();
  for (Chip chip = 0; chip < ranks; ++chip) {
    Stage stage = transfer_stage(chip, ranks - 1 - chip, {20'000});
    if (chip > 3) stage.after = {chip - 4, chip - 3};
    stage.waits_for_all = true;
    chain.add(std::move(stage));
  }
  return programs;
}

bool agrees(const Case& one) {
  Blueprint blueprint = draw_blueprint({one.scale_up, one.scale_out}, {ranks});
  for (const char* fault : one.faults) blueprint.faults.push_back(parse_fault(fault));
  const Fabric fabric = build_fabric(blueprint);
  return std::ranges::all_of(make_programs(blueprint), [&](const Program& program) {
    const Outcome forecast = run_flow_engine(fabric, program, {});
    // A fabric of its own, so that the threads are the first to search its detours.
    const Outcome together =
        run_packet_engine(build_fabric(blueprint), program, forecast, {.threads = 3, .detail = true});
    const Outcome alone = run_packet_engine(fabric, program, forecast, {.detail = true});
    return alone.events > 0 && together.events == alone.events && together.detail.finish_s == alone.detail.finish_s &&
           together.detail.link_congestion == alone.detail.link_congestion;
  });
}

}  // namespace
}  // namespace podsim

int main() {
  try {
    for (const podsim::Case& one : podsim::make_cases()) {
      if (podsim::agrees(one)) continue;
      std::cerr << one.name << ": three threads differ from one\n";
      return 1;
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
