#include "settings/keys.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "collectives/algorithms.h"
#include "core/error.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

using enum ValueType;

Key choice_of(std::string_view name, Scope scope, std::string_view fallback, Names choices,
              Arity arity = Arity::sweeps) {
  return {name, scope, choice, fallback, "", "", arity, std::move(choices)};
}

Key only_for(Names kinds, Key key) {
  key.kinds = std::move(kinds);
  return key;
}

Names with_first(std::string_view first, Names rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

/// Keeps text alive for keys, whose names and choices are views.
std::string_view kept(std::string name) {
  static std::deque<std::string> names;
  return names.emplace_back(std::move(name));
}

Names offerable_algorithms() {
  Names names = algorithm_names();
  for (const Algorithm& algorithm : algorithms()) {
    names.push_back(kept(fmt::format("{}:{}", name_of(algorithm.collective), algorithm.name)));
  }
  return names;
}

/// Puts each protocol's keys after the other keys of a system.
std::vector<Key> with_protocol_keys(std::vector<Key> all) {
  for (const ProtocolKind& protocol : protocol_kinds) {
    const auto name = [&](std::string_view key) { return kept(fmt::format("library.{}.{}", protocol.name, key)); };
    all.insert(std::ranges::find(all, Scope::extent, &Key::scope),
               {{name("launch_latency"), Scope::system, time, "", "0 s", "1 s"},
                {name("network_launch_latency"), Scope::system, time, "", "0 s", "1 s"},
                {name("step_latency"), Scope::system, time, "", "0 s", "1 s"},
                {name("network_step_latency"), Scope::system, time, "", "0 s", "1 s"},
                {name("rate"), Scope::system, number, "", "0.01", "2"},
                {name("network_rate"), Scope::system, number, "", "0.01", "2"}});
  }
  return all;
}

std::vector<Key> make_keys() {
  constexpr Scope system = Scope::system;
  const Names domains = names_of(domain_generators());
  return {
      {"name", system, text, "", "", "", Arity::single},
      {"description", system, text, "", "", "", Arity::single},
      {"evidence", system, text, "", "", "", Arity::single},
      {"aliases", system, text, "", "", "", Arity::list},
      {"graph", system, text, "", "", "", Arity::single},
      {"chip.name", system, text, "", "", "", Arity::single},
      {"chip.tflops", system, number, "", "0.001", "1e9"},
      {"chip.memory", system, size, "", "1"},
      {"chip.memory_bandwidth", system, rate, "", "1 MB/s", "1 PB/s"},
      {"chip.matmul_efficiency", system, number, "0.55", "0.01", "1"},
      {"chip.attention_efficiency", system, number, "0.8", "0.01", "1"},
      {"chip.memory_efficiency", system, number, "0.8", "0.01", "1"},
      {"chip.operator_latency", system, time, "5 us", "0 s", "1 s"},
      {"chip.fused_attention", system, flag, "true"},
      {"chip.tensor_overlap", system, flag, "true"},
      {"chip.watts", system, number, "", "0", "1e9"},
      {"chip.usd_per_hour", system, number, "", "0", "1e9"},

      choice_of("scale_up.kind", system, "", with_first("none", domains), Arity::single),
      {"scale_up.chips", system, count, "0", "0", "2097152"},
      {"scale_up.bandwidth", system, rate, "", "1 B/s", "1 PB/s"},
      {"scale_up.latency", system, time, "1 us", "0 s", "1 s"},
      {"scale_up.efficiency", system, number, "1", "0.01", "1"},
      {"scale_up.packet_size", system, size, "4096", "1", "16 MiB"},
      {"scale_up.header_size", system, size, "0", "0", "4096"},
      {"scale_up.credits", system, count, "0", "0", "1000000"},
      only_for(domains, {"scale_up.links", system, count, "", "1", "1024"}),
      only_for({"switched"}, {"scale_up.switches", system, count, "1", "1", "1024"}),
      only_for({"switched"}, {"scale_up.switches_reduce", system, flag, "false"}),
      only_for({"twin-switched"}, {"scale_up.server_chips", system, count, "4", "1", "2097152"}),
      only_for({"twin-switched"}, {"scale_up.link_rates", system, number, "", "0.001", "1000", Arity::list}),
      only_for({"torus"}, {"scale_up.axes", system, count, "", "1", "4"}),
      only_for({"torus"}, {"scale_up.shapes", system, shape, "", "", "", Arity::list}),
      only_for({"torus"}, {"scale_up.cube", system, shape}),
      only_for({"torus"}, {"scale_up.wrap_from", system, count, "3", "3", "2097152"}),
      only_for({"torus"}, {"scale_up.wrap", system, flag, "", "", "", Arity::list}),
      only_for({"torus"}, {"scale_up.axis_rates", system, number, "", "0.001", "1000", Arity::list}),

      only_for({"torus"}, {"scale_up.ocs_ports", system, count, "", "2", "1000000"}),
      only_for({"torus"}, {"scale_up.ocs_spare_ports", system, count, "", "0", "1000000"}),
      only_for({"torus"}, {"scale_up.reconfigure_time", system, time}),
      only_for({"torus"}, {"scale_up.chips_per_host", system, count, "", "1", "2097152"}),

      choice_of("scale_out.kind", system, "", {"none", "clos"}, Arity::single),
      choice_of("scale_out.wiring", system, "top-of-rack", {"top-of-rack", "rails"}),
      {"scale_out.rails", system, count, "", "1", "2097152"},
      {"scale_out.bandwidth", system, rate, "", "1 B/s", "1 PB/s"},
      {"scale_out.latency", system, time, "1 us", "0 s", "1 s"},
      {"scale_out.efficiency", system, number, "1", "0.01", "1"},
      {"scale_out.packet_size", system, size, "4096", "1", "16 MiB"},
      {"scale_out.header_size", system, size, "0", "0", "4096"},
      {"scale_out.credits", system, count, "0", "0", "1000000"},
      {"scale_out.ports", system, count, "64", "0", "2048"},
      {"scale_out.chips_per_leaf", system, count, "", "1", "1024"},
      {"scale_out.leaves_per_pod", system, count, "", "1", "1024"},
      {"scale_out.oversubscription", system, number, "1", "1", "1024"},
      {"scale_out.core_oversubscription", system, number, "1", "1", "1024"},
      choice_of("scale_out.balancing", system, "ecmp", {"ecmp", "spray"}),
      {"scale_out.planes", system, count, "1", "1", "64"},
      {"scale_out.queue_pairs", system, count, "1", "1", "256"},

      choice_of("scale_out.flow_control", system, "pfc", {"credits", "pfc", "none"}),
      choice_of("scale_out.congestion_control", system, "none", {"none", "dcqcn"}),
      {"scale_out.switch_buffer", system, size, "", "1", "1 TiB"},
      {"scale_out.headroom", system, size, "", "0", "1 GiB"},
      {"scale_out.pause_share", system, number, "0.125", "0.001", "1"},
      {"scale_out.pause_at", system, size, "", "1", "1 TiB"},
      {"scale_out.resume_at", system, size, "", "0", "1 TiB"},
      {"scale_out.pause_response", system, time, "1.16 us", "0 s", "1 s"},
      {"scale_out.loss_rate", system, number, "0", "0", "0.1"},
      {"scale_out.ack_interval", system, count, "16", "1", "1000000"},
      {"scale_out.retransmit_timeout", system, time, "4 ms", "1 us", "60 s"},
      {"scale_out.dcqcn.kmin", system, size, "", "0", "1 TiB"},
      {"scale_out.dcqcn.kmax", system, size, "", "0", "1 TiB"},
      {"scale_out.dcqcn.pmax", system, number, "0.01", "0", "1"},
      {"scale_out.dcqcn.g", system, number, "0.00390625", "0", "1"},
      {"scale_out.dcqcn.notify_interval", system, time, "50 us", "0 s", "1 s"},
      {"scale_out.dcqcn.alpha_interval", system, time, "55 us", "100 ns", "1 s"},
      {"scale_out.dcqcn.increase_interval", system, time, "55 us", "1 us", "1 s"},
      {"scale_out.dcqcn.increase_bytes", system, size, "10 MB"},
      {"scale_out.dcqcn.recovery_steps", system, count, "5", "0", "1000"},
      {"scale_out.dcqcn.additive_increase", system, rate, "", "1 B/s", "1 PB/s"},
      {"scale_out.dcqcn.hyper_increase", system, rate, "", "1 B/s", "1 PB/s"},
      {"scale_out.dcqcn.min_rate", system, rate, "100 Mb/s", "1 Mb/s", "1 PB/s"},

      {"library.launch_latency", system, time, "0 us", "0 s", "1 s"},
      {"library.step_latency", system, time, "0 us", "0 s", "1 s"},
      {"library.peer_latency", system, time, "0 us", "0 s", "1 s"},
      {"library.copy_rate", system, rate, "", "1 B/s", "1 PB/s"},
      {"library.in_switch_rate", system, rate, "", "1 B/s", "1 PB/s"},
      {"library.chunk_bytes", system, size, "32 KiB", "1"},
      {"library.p2p_ll_limit", system, size, "0"},
      choice_of("library.trees", system, "binary", {"binary", "chained"}),
      choice_of("library.rings", system, "all-ports", {"all-ports", "one"}),
      choice_of("library.algorithms", system, "", offerable_algorithms(), Arity::list),

      {"shape", Scope::extent, shape},
      {"ranks", Scope::extent, count, "", "1", "2097152"},
      {"ranks_per_domain", Scope::extent, count, "", "1", "2097152"},
      {"twist", Scope::extent, flag, "false"},
      {"faults", Scope::extent, fault, "", "", "", Arity::list},

      {"model", Scope::row, text, "", "", "", Arity::single},
      {"sequence", Scope::row, count, "4096", "1", "16777216"},
      {"global_batch", Scope::row, count, "", "1", "1e12"},
      {"accumulation", Scope::row, count, "", "1", "1e7"},
      {"micro_batch", Scope::row, count, "1", "1", "65536"},
      {"tp", Scope::row, count, "1", "1", "65536"},
      {"cp", Scope::row, count, "1", "1", "65536"},
      {"pp", Scope::row, count, "1", "1", "4096"},
      {"ep", Scope::row, count, "1", "1", "65536"},
      {"virtual_stages", Scope::row, count, "", "1", "4096"},
      {"zero", Scope::row, count, "0", "0", "3"},
      {"sequence_parallel", Scope::row, flag, "false"},
      choice_of("recompute", Scope::row, "none", {"none", "selective", "full"}),
      choice_of("layout", Scope::row, "", {"auto", "best"}, Arity::single),
      {"tokens", Scope::row, number, "", "1", "1e21"},

      {"group_size", Scope::row, count, "", "1", "2097152"},
      {"group_stride", Scope::row, count, "1", "1", "2097152"},
      choice_of("collective", Scope::row, "all-reduce", collective_names()),
      choice_of("algorithm", Scope::row, "auto", with_first("auto", with_first("all", algorithm_names()))),
      choice_of("protocol", Scope::row, "auto", with_first("auto", names_of(protocol_kinds))),
      {"placement", Scope::row, text, "packed"},
      choice_of("engine", Scope::row, "flow", {"flow", "packet"}),
      {"seed", Scope::row, count, "0"},
      {"trials", Scope::row, count, "1", "1", "100000", Arity::single},
      {"skew", Scope::row, number, "", "0", "100"},
      {"matrix", Scope::row, text, "", "", "", Arity::single},
      {"traffic", Scope::row, text, "", "", "", Arity::single},
      choice_of("comm_size", Scope::row, "", {"input", "whole", "both"}, Arity::single),
      {"compute", Scope::row, time},
      {"size", Scope::row, size, "1 GiB"},
      {"job", Scope::row, text},  // last, so that the rows of one run stay together
      {"no_fold", Scope::row, flag, "false", "", "", Arity::single},
      {"max_events", Scope::row, count, "1e10", "1", "", Arity::single},

      {"format_version", Scope::command, count, "", "1", "", Arity::single},
      {"extends", Scope::command, text},
      {"system", Scope::command, text},
      {"pod", Scope::command, text, "", "", "", Arity::single},
      {"slice", Scope::command, text},
      {"host_availability", Scope::command, number, "", "0", "1"},
      {"threads", Scope::command, count, "", "1", "1024", Arity::single},
      choice_of("format", Scope::command, "table", {"table", "json", "csv"}, Arity::single),
      {"output", Scope::command, text, "", "", "", Arity::single},
      {"detail", Scope::command, flag, "", "", "", Arity::single},
      {"no_detail", Scope::command, flag, "", "", "", Arity::single},
      {"explain", Scope::command, flag, "", "", "", Arity::single},

      {"weight", Scope::entry, number, "1", "0", "1e12", Arity::single},
      {"repeats", Scope::entry, count, "1", "1", "1e12", Arity::single},
      {"first_rank", Scope::entry, count, "", "0", "2097151", Arity::single},
      {"rank_stride", Scope::entry, count, "1", "1", "2097152", Arity::single},
      {"start", Scope::entry, time, "0 s", "", "", Arity::single},
  };
}

}  // namespace

std::span<const Key> keys() {
  static const std::vector<Key> all = with_protocol_keys(make_keys());
  return all;
}

const Key& key_named(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Key*> index;
    for (const Key& key : keys()) index[key.name] = &key;
    return index;
  }();
  return *by_name.at(name);
}

const Key& find_key(std::string_view name) {
  const Names all = names_of(keys());
  if (const auto index = find_name(name, all)) return keys()[*index];

  if (find_name(name, {"fault"})) return key_named("faults");

  // A run key written below a table's heading lands in that table.
  const std::size_t dot = name.rfind('.');
  const auto misplaced = dot == std::string_view::npos ? std::nullopt : find_name(name.substr(dot + 1), all);
  const auto nearest = nearest_name(name, all);
  if (misplaced) {
    throw InputError("unknown key {}; '{}' is a key of its own, which goes above the first [table] of a file{}",
                     quote(name), all[*misplaced], nearest ? fmt::format(" (or did you mean '{}'?)", *nearest) : "");
  }
  if (nearest) throw InputError("unknown key {}; did you mean '{}'?", quote(name), *nearest);

  const auto table_of = [](std::string_view key) { return key.substr(0, key.find('.') + 1); };
  std::vector<std::string> siblings;
  for (const std::string_view key : all) {
    if (find_name(table_of(name), {table_of(key)})) siblings.emplace_back(key.substr(table_of(key).size()));
  }
  if (siblings.empty()) {
    throw InputError("unknown key {}; the tables are chip, scale_up, scale_out and library", quote(name));
  }
  throw InputError("unknown key {}; choose from {}", quote(name), list_choices(siblings));
}

void extend(Settings& base, const Settings& changes) {
  const auto old_kind = base.find("scale_up.kind");
  const auto new_kind = changes.find("scale_up.kind");
  if (old_kind != base.end() && new_kind != changes.end() && old_kind->second.values != new_kind->second.values) {
    std::erase_if(base, [](const auto& entry) { return !key_named(entry.first).kinds.empty(); });
  }
  overlay(base, changes);
}

}  // namespace podsim
