#include "settings/system_keys.h"

#include <array>
#include <deque>
#include <span>
#include <string>

#include <fmt/format.h>

#include "collectives/algorithms.h"
#include "settings/estimate_keys.h"
#include "settings/evidence_keys.h"
#include "settings/framework_keys.h"
#include "settings/presets.h"
#include "topology/scale_out/registry.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace system_entries {
namespace {

using enum ValueType;
using enum Arity;
using enum Need;

Names framework_names() { return names_of(framework_profiles()); }
Names scale_up_kinds() { return names_of(domain_generators()); }
Names scale_out_kinds() { return names_of(scale_out_generators()); }

/// Returns each algorithm's name, and then each as COLLECTIVE:NAME.
Names offerable_algorithms() {
  static const std::vector<std::string> qualified = [] {
    std::vector<std::string> names;
    for (const Algorithm& algorithm : algorithms())
      names.push_back(fmt::format("{}:{}", name_of(algorithm.collective), algorithm.name));
    return names;
  }();
  Names names;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.offered_by_plain_name && std::ranges::count(names, algorithm.name) == 0)
      names.push_back(algorithm.name);
  }
  names.insert(names.end(), qualified.begin(), qualified.end());
  return names;
}

// clang-format off
constexpr std::array top_level{
    Key{.name = "name", .arity = single},
    Key{.name = "description", .arity = single},
    Key{.name = "evidence", .arity = single},
    Key{.name = "aliases", .arity = list},
    Key{.name = "graph", .arity = single},
};

constexpr std::array chip{
    Key{.name = "chip.name", .arity = single},
    Key{.name = "chip.tflops", .type = number, .least = "0.001", .most = "1e9"},
    Key{.name = "chip.fp8_tflops", .type = number, .least = "0.001", .most = "1e9"},
    Key{.name = "chip.memory", .type = size, .least = "1"},
    Key{.name = "chip.memory_bandwidth", .type = rate, .least = "1 MB/s", .most = "1 PB/s"},
    Key{.name = "chip.matmul_efficiency", .type = number, .fallback = "0.55", .least = "0.01", .most = "1"},
    Key{.name = "chip.fp8_efficiency", .type = number, .fallback = "1", .least = "0.01", .most = "1"},
    Key{.name = "chip.matmul_tile", .type = count, .fallback = "0", .least = "0", .most = "4096"},
    Key{.name = "chip.attention_efficiency", .type = number, .fallback = "0.8", .least = "0.01", .most = "1"},
    Key{.name = "chip.memory_efficiency", .type = number, .fallback = "0.8", .least = "0.01", .most = "1"},
    Key{.name = "chip.operator_latency", .type = time, .fallback = "5 us", .least = "0 s", .most = "1 s"},
    Key{.name = "chip.fused_attention", .type = flag, .fallback = "true"},
    Key{.name = "chip.tensor_overlap", .type = flag, .fallback = "true"},
    Key{.name = "chip.speed_spread", .type = number, .fallback = "0", .least = "0", .most = "1"},
    Key{.name = "chip.framework", .type = choice, .fallback = "none", .choices = "none",
        .registered_choices = framework_names},
    Key{.name = "chip.watts", .type = number, .least = "0", .most = "1e9"},
    Key{.name = "chip.usd_per_hour", .type = number, .least = "0", .most = "1e9"},
};

constexpr std::array scale_up{
    Key{.name = "scale_up.kind", .type = choice, .arity = single, .choices = "none",
        .registered_choices = scale_up_kinds},
    Key{.name = "scale_up.chips", .type = count, .fallback = "0", .least = "0", .most = "2097152"},
    Key{.name = "scale_up.bandwidth", .type = rate, .least = "1 B/s", .most = "1 PB/s"},
    Key{.name = "scale_up.latency", .type = time, .fallback = "1 us", .least = "0 s", .most = "1 s"},
    Key{.name = "scale_up.efficiency", .type = number, .fallback = "1", .least = "0.01", .most = "1",
        .on_graphs = true},
    Key{.name = "scale_up.packet_size", .type = size, .fallback = "4096", .least = "1", .most = "16 MiB",
        .on_graphs = true},
    Key{.name = "scale_up.header_size", .type = size, .fallback = "0", .least = "0", .most = "4096", .on_graphs = true},
    Key{.name = "scale_up.credits", .type = count, .fallback = "0", .least = "0", .most = "1000000", .on_graphs = true},
    Key{.name = "scale_up.links", .type = count, .least = "1", .most = "1024", .generator = each_generator},
    Key{.name = "scale_up.switches", .type = count, .fallback = "1", .least = "1", .most = "1024", .generator = "switched"},
    Key{.name = "scale_up.switches_reduce", .type = flag, .fallback = "false", .generator = "switched"},
    Key{.name = "scale_up.server_chips", .type = count, .fallback = "4", .least = "1", .most = "2097152",
        .generator = "twin-switched"},
    Key{.name = "scale_up.link_rates", .type = number, .least = "0.001", .most = "1000", .arity = list,
        .generator = "twin-switched"},
    Key{.name = "scale_up.axes", .type = count, .least = "1", .most = "4", .generator = "torus"},
    Key{.name = "scale_up.shapes", .type = shape, .arity = list, .generator = "torus"},
    Key{.name = "scale_up.cube", .type = shape, .generator = "torus"},
    Key{.name = "scale_up.wrap_from", .type = count, .fallback = "3", .least = "3", .most = "2097152", .generator = "torus"},
    Key{.name = "scale_up.wrap", .type = flag, .arity = list, .generator = "torus"},
    Key{.name = "scale_up.axis_rates", .type = number, .least = "0.001", .most = "1000", .arity = list,
        .generator = "torus"},
    Key{.name = "scale_up.ocs_ports", .type = count, .least = "2", .most = "1000000", .generator = "torus"},
    Key{.name = "scale_up.ocs_spare_ports", .type = count, .least = "0", .most = "1000000", .generator = "torus"},
    Key{.name = "scale_up.reconfigure_time", .type = time, .generator = "torus"},
    Key{.name = "scale_up.chips_per_host", .type = count, .least = "1", .most = "2097152", .generator = "torus"},
};

constexpr std::array scale_out{
    Key{.name = "scale_out.kind", .type = choice, .arity = single, .choices = "none",
        .registered_choices = scale_out_kinds},
    Key{.name = "scale_out.wiring", .type = choice, .fallback = "top-of-rack", .choices = "top-of-rack rails rail-only",
        .generator = "clos"},
    Key{.name = "scale_out.rails", .type = count, .least = "1", .most = "2097152", .generator = "clos", .needs = {rails}},
    Key{.name = "scale_out.relay", .type = flag, .fallback = "false", .generator = "clos"},
    Key{.name = "scale_out.bandwidth", .type = rate, .least = "1 B/s", .most = "1 PB/s"},
    Key{.name = "scale_out.latency", .type = time, .fallback = "1 us", .least = "0 s", .most = "1 s"},
    Key{.name = "scale_out.efficiency", .type = number, .fallback = "1", .least = "0.01", .most = "1",
        .on_graphs = true},
    Key{.name = "scale_out.packet_size", .type = size, .fallback = "4096", .least = "1", .most = "16 MiB",
        .on_graphs = true},
    Key{.name = "scale_out.header_size", .type = size, .fallback = "0", .least = "0", .most = "4096",
        .on_graphs = true},
    Key{.name = "scale_out.credits", .type = count, .fallback = "0", .least = "0", .most = "1000000", .on_graphs = true,
        .needs = {packet_engine, credits}},
    Key{.name = "scale_out.ports", .type = count, .fallback = "64", .least = "0", .most = "2048"},
    Key{.name = "scale_out.chips_per_leaf", .type = count, .least = "1", .most = "1024", .generator = "clos"},
    Key{.name = "scale_out.leaves_per_pod", .type = count, .least = "1", .most = "1024", .generator = "clos"},
    Key{.name = "scale_out.oversubscription", .type = number, .fallback = "1", .least = "1", .most = "1024",
        .generator = "clos", .needs = {several_leaves}},
    Key{.name = "scale_out.core_oversubscription", .type = number, .fallback = "1", .least = "1", .most = "1024",
        .generator = "clos", .needs = {third_tier}},
    Key{.name = "scale_out.balancing", .type = choice, .fallback = "ecmp", .choices = "ecmp spray adaptive reps",
        .on_graphs = true,
        .needs = {several_leaves}},
    Key{.name = "scale_out.planes", .type = count, .fallback = "1", .least = "1", .most = "64"},
    Key{.name = "scale_out.queue_pairs", .type = count, .fallback = "1", .least = "1", .most = "256", .on_graphs = true,
        .needs = {hashing, several_leaves}},
};

/// The keys of [scale_out] that describe a direct-connect network.
constexpr std::array blocks{
    Key{.name = "scale_out.chips_per_block", .type = count, .least = "1", .most = "65536",
        .generator = "direct-connect"},
    Key{.name = "scale_out.ports_per_block", .type = count, .least = "1", .most = "65536",
        .generator = "direct-connect", .needs = {several_leaves}},
    Key{.name = "scale_out.routing", .type = choice, .fallback = "transit", .choices = "direct transit",
        .generator = "direct-connect", .needs = {several_leaves}},
    Key{.name = "scale_out.circuits", .fallback = "even", .commas_separate = true,
        .generator = "direct-connect", .needs = {several_leaves}},
    Key{.name = "scale_out.ocs_ports", .type = count, .fallback = "136", .least = "2", .most = "1000000",
        .generator = "direct-connect", .needs = {several_leaves}},
    Key{.name = "scale_out.reconfigure_time", .type = time, .fallback = "10 s", .generator = "direct-connect"},
    Key{.name = "scale_out.ocs_port_usd", .type = number, .least = "0", .most = "1e9",
        .generator = "direct-connect", .needs = {several_leaves}},
    Key{.name = "scale_out.ocs_port_watts", .type = number, .least = "0", .most = "1e9",
        .generator = "direct-connect", .needs = {several_leaves}},
};

/// The keys of [scale_out] that describe its transport and its switches' buffers.
constexpr std::array roce{
    Key{.name = "scale_out.transport", .type = choice, .fallback = "roce", .choices = "roce ultra-ethernet",
        .on_graphs = true, .needs = {packet_engine}},
    Key{.name = "scale_out.trimming", .type = flag, .fallback = "true",
        .on_graphs = true, .needs = {packet_engine, ultra_ethernet}},
    Key{.name = "scale_out.flow_control", .type = choice, .fallback = "pfc", .choices = "credits pfc none",
        .on_graphs = true, .needs = {packet_engine, roce_transport}},
    Key{.name = "scale_out.congestion_control", .type = choice, .fallback = "none", .choices = "none dcqcn",
        .on_graphs = true, .needs = {packet_engine, roce_transport}, .warns_in_files = true},
    Key{.name = "scale_out.switch_buffer", .type = size, .least = "1", .most = "1 TiB",
        .on_graphs = true, .needs = {packet_engine, shared_buffer}},
    Key{.name = "scale_out.headroom", .type = size, .least = "0", .most = "1 GiB",
        .on_graphs = true, .needs = {packet_engine, pfc}},
    Key{.name = "scale_out.pause_share", .type = number, .fallback = "0.125", .least = "0.001", .most = "1",
        .on_graphs = true, .needs = {packet_engine, pfc, dynamic_xoff}},
    Key{.name = "scale_out.pause_at", .type = size, .least = "1", .most = "1 TiB",
        .on_graphs = true, .needs = {packet_engine, pfc}},
    Key{.name = "scale_out.resume_at", .type = size, .least = "0", .most = "1 TiB",
        .on_graphs = true, .needs = {packet_engine, pfc}},
    Key{.name = "scale_out.pause_response", .type = time, .fallback = "1.16 us", .least = "0 s", .most = "1 s",
        .on_graphs = true, .needs = {packet_engine, pfc}},
    Key{.name = "scale_out.loss_rate", .type = number, .fallback = "0", .least = "0", .most = "0.1",
        .on_graphs = true, .needs = {packet_engine}, .warns_in_files = true},
    Key{.name = "scale_out.ack_interval", .type = count, .fallback = "16", .least = "1", .most = "1000000",
        .on_graphs = true, .needs = {packet_engine, roce_transport}},
    Key{.name = "scale_out.retransmit_timeout", .type = time, .fallback = "4 ms", .least = "1 us", .most = "60 s",
        .on_graphs = true, .needs = {packet_engine, roce_transport}},
    Key{.name = "scale_out.dcqcn.kmin", .type = size, .least = "0", .most = "1 TiB",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.kmax", .type = size, .least = "0", .most = "1 TiB",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.pmax", .type = number, .fallback = "0.01", .least = "0", .most = "1",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.g", .type = number, .fallback = "0.00390625", .least = "0", .most = "1",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.notify_interval", .type = time, .fallback = "50 us", .least = "0 s", .most = "1 s",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.alpha_interval", .type = time, .fallback = "55 us", .least = "100 ns", .most = "1 s",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.increase_interval", .type = time, .fallback = "55 us", .least = "1 us", .most = "1 s",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.increase_bytes", .type = size, .fallback = "10 MB",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.recovery_steps", .type = count, .fallback = "5", .least = "0", .most = "1000",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.additive_increase", .type = rate, .least = "1 B/s", .most = "1 PB/s",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.hyper_increase", .type = rate, .least = "1 B/s", .most = "1 PB/s",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
    Key{.name = "scale_out.dcqcn.min_rate", .type = rate, .fallback = "100 Mb/s", .least = "1 Mb/s", .most = "1 PB/s",
        .on_graphs = true, .needs = {packet_engine, dcqcn}},
};

/// The keys of [scale_out] that price it. Their defaults depend on the link's rate, and are in topology/bill.cpp.
constexpr std::array prices{
    Key{.name = "scale_out.switch_port_usd", .type = number, .least = "0", .most = "1e9", .on_graphs = true},
    Key{.name = "scale_out.switch_port_watts", .type = number, .least = "0", .most = "1e9", .on_graphs = true},
    Key{.name = "scale_out.transceiver_usd", .type = number, .least = "0", .most = "1e9", .on_graphs = true},
    Key{.name = "scale_out.transceiver_watts", .type = number, .least = "0", .most = "1e9", .on_graphs = true},
};

constexpr std::array library{
    Key{.name = "library.launch_latency", .type = time, .fallback = "0 us", .least = "0 s", .most = "1 s"},
    Key{.name = "library.step_latency", .type = time, .fallback = "0 us", .least = "0 s", .most = "1 s"},
    Key{.name = "library.peer_latency", .type = time, .fallback = "0 us", .least = "0 s", .most = "1 s"},
    Key{.name = "library.copy_rate", .type = rate, .least = "1 B/s", .most = "1 PB/s"},
    Key{.name = "library.in_switch_rate", .type = rate, .least = "1 B/s", .most = "1 PB/s"},
    Key{.name = "library.chunk_bytes", .type = size, .fallback = "32 KiB", .least = "1"},
    Key{.name = "library.p2p_ll_limit", .type = size, .fallback = "0"},
    Key{.name = "library.trees", .type = choice, .fallback = "binary", .choices = "binary chained"},
    Key{.name = "library.rings", .type = choice, .fallback = "all-ports", .choices = "all-ports one"},
    Key{.name = "library.network_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "library.channels", .type = count, .least = "0", .most = "64"},
    Key{.name = "library.channels_per_nic", .type = count, .least = "1", .most = "64"},
    Key{.name = "library.pxn_chips", .type = count, .least = "1", .most = "2097152"},
    Key{.name = "library.between_domains", .type = choice, .choices = "ring halving-doubling"},
    Key{.name = "library.experts.launch_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "library.experts.network_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "library.experts.peer_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "library.experts.rate", .type = number, .least = "0.01", .most = "2"},
    Key{.name = "library.experts.nic_share", .type = number, .least = "0.01", .most = "1"},
    Key{.name = "library.algorithms", .type = choice, .arity = list, .registered_choices = offerable_algorithms},
};

/// The keys of each table [library.PROTOCOL].
constexpr std::array protocol{
    Key{.name = "launch_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "network_launch_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "step_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "network_step_latency", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "rate", .type = number, .least = "0.01", .most = "2"},
    Key{.name = "network_rate", .type = number, .least = "0.01", .most = "2"},
    Key{.name = "channel_rate", .type = rate, .least = "1 MB/s", .most = "1 PB/s"},
    Key{.name = "network_channel_rate", .type = rate, .least = "1 MB/s", .most = "1 PB/s"},
};
// clang-format on

/// The protocol keys under their full names. A key's name is a view, so this owns the text.
struct ProtocolKeys {
  ProtocolKeys() {
    for (const ProtocolKind& kind : protocol_kinds) {
      for (const Key& key : protocol)
        keys.emplace_back(key).name = names.emplace_back(fmt::format("library.{}.{}", kind.name, key.name));
    }
  }

  std::deque<std::string> names;
  std::vector<Key> keys;
};

}  // namespace
}  // namespace system_entries

std::vector<Key> system_keys() {
  using namespace system_entries;
  static const ProtocolKeys protocols;
  std::vector<Key> keys;
  for (const auto group : std::initializer_list<std::span<const Key>>{
           top_level, chip, scale_up, scale_out, roce, library, protocols.keys, estimate_keys(), evidence_keys(),
           framework_keys(), prices, blocks}) {
    for (const Key& key : group) keys.emplace_back(key).scope = Scope::system;
  }
  return keys;
}

}  // namespace podsim
