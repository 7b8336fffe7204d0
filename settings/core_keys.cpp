#include "settings/core_keys.h"

#include <algorithm>
#include <array>
#include <span>

#include "collectives/algorithms.h"
#include "settings/presets.h"
#include "settings/system_keys.h"

namespace podsim {
namespace run_entries {
namespace {

using enum ValueType;
using enum Arity;

Names protocol_names() { return names_of(protocol_kinds); }
Names network_names() { return names_of(network_profiles()); }

// clang-format off
/// The keys that say how a system is put together from presets, profiles and files.
constexpr std::array layering_keys{
    Key{.name = "network", .type = choice, .registered_choices = network_names, .on_graphs = true,
        .value_name = "NAME", .help = "The scale-out network's transport and latencies, at the system's rate and wiring"},
    Key{.name = "chip.inherit", .type = flag, .arity = single},
};

constexpr std::array extent_keys{
    Key{.name = "slurm_topology",
        .value_name = "FILE", .help = "Slurm's topology.conf, which gives the scale-out wiring of the system's servers"},
    Key{.name = "chips_per_node", .type = count, .least = "1", .most = "2097152",
        .value_name = "N", .help = "The chips in each node of that file. Default: those of the system's server or tray"},
    Key{.name = "nodes",
        .value_name = "HOSTLIST", .help = "The nodes of that file that the job runs on, in order. Default: all"},
    Key{.name = "fabric_chips", .type = count, .least = "1", .most = "2097152",
        .value_name = "N", .help = "Build a fabric of N chips, of which the ranks use some"},
    Key{.name = "shape", .type = shape,
        .value_name = "AxBxC", .help = "The sides of a torus. Default: the most cubic legal shape"},
    Key{.name = "ranks", .type = count, .least = "1", .most = "2097152",
        .value_name = "N", .help = "Chips taking part. Default: one scale-up domain"},
    Key{.name = "ranks_per_domain", .type = count, .least = "1", .most = "2097152",
        .value_name = "N", .help = "Use only N chips of each server, rack or slice"},
    Key{.name = "twist", .type = flag, .fallback = "false",
        .help = "Twist the torus; --twist=false,true compares both"},
    Key{.name = "faults", .type = fault, .arity = list,
        .value_name = "SPEC",
        .help = "link:chip0-switch0:50%, link:chip0-chip1:down, switch:spine3:down@2ms or rank:7:late=1ms; repeatable",
        .flag = "--fault"},
};

/// The row keys that more than one kind of workload takes.
constexpr std::array row_keys{
    Key{.name = "group_size", .type = count, .least = "1", .most = "2097152",
        .value_name = "N", .help = "Split the ranks into groups of N, which all run at once"},
    Key{.name = "group_stride", .type = count, .fallback = "1", .least = "1", .most = "2097152",
        .value_name = "S", .help = "How far apart a group's ranks are"},
    Key{.name = "collective", .type = choice, .fallback = "all-reduce", .registered_choices = collective_names,
        .value_name = "NAME", .help = "What runs"},
    Key{.name = "algorithm", .type = choice, .fallback = "auto", .choices = "auto best optimal all",
        .registered_choices = algorithm_names,
        .value_name = "NAME", .help = "How it runs; auto is the library's choice, best its fastest, and optimal is synthesised"},
    Key{.name = "protocol", .type = choice, .fallback = "auto", .choices = "auto", .registered_choices = protocol_names,
        .value_name = "NAME", .help = "The library's protocol, where the system has it"},
    Key{.name = "placement", .fallback = "packed",
        .value_name = "NAME|FILE", .help = "Which chip each rank runs on: packed, random, random-domains or a file"},
    Key{.name = "engine", .type = choice, .fallback = "flow", .choices = "flow packet",
        .value_name = "NAME", .help = "The engine"},
    Key{.name = "seed", .type = count, .fallback = "0",
        .value_name = "N", .help = "For ECMP hashing, losses, marks and random placement"},
    Key{.name = "trials", .type = count, .fallback = "1", .least = "1", .most = "100000", .arity = single,
        .value_name = "N", .help = "Run N seeds, and report the median, 99th percentile and worst time"},
    Key{.name = "precision", .type = choice, .fallback = "bf16", .choices = "bf16 fp8",
        .value_name = "NAME", .help = "Of the tokens that go to experts, and of a training step's matmuls"},
    Key{.name = "skew", .type = number, .least = "0", .most = "100",
        .value_name = "S", .help = "Uneven all-to-all or dispatch: a group's k-th rank receives in proportion to 1 / k^S"},
    Key{.name = "matrix", .arity = single,
        .value_name = "FILE.csv",
        .help = "Uneven all-to-all: bytes from each rank (row) to each; --size rescales them"},
    Key{.name = "traffic", .arity = single},
    Key{.name = "compute", .type = time,
        .value_name = "TIME", .help = "Computation per step, not overlapped. Default: 0"},
    Key{.name = "size", .type = size, .fallback = "1 GiB", .chosen_with = "matrix",
        .value_name = "SIZE", .help = "A rank's whole buffer, as in nccl-tests"},
    Key{.name = "no_fold", .type = flag, .fallback = "false", .arity = single,
        .help = "Simulate every chip of a torus, even where one could stand for all"},
    Key{.name = "fast_forward", .type = flag, .fallback = "false", .arity = single,
        .help = "Let the packet engine skip steady periods, which makes its times approximate"},
    Key{.name = "max_events", .type = count, .fallback = "1e10", .least = "1", .arity = single,
        .value_name = "N", .help = "Refuse packet runs larger than this"},
};

/// The row keys of `podsim ocs operate`, which no kind of workload takes.
constexpr std::array operation_keys{
    Key{.name = "jobs", .arity = single,
        .value_name = "FILE.csv", .help = "A log to replay, with the columns submit_s, ranks or shape, and duration_s"},
    Key{.name = "days", .type = number, .least = "1e-6", .most = "36500",
        .value_name = "N", .help = "How long the pod runs. Default: 30"},
    Key{.name = "host_mtbf", .type = duration, .least = "1 s", .most = "1e12 h",
        .value_name = "TIME", .help = "The mean time that a host works before it fails, such as 30000h. Default: no failures"},
    Key{.name = "repair_time", .type = duration, .least = "0 s", .most = "36500 d",
        .value_name = "TIME", .help = "How long a failed host keeps its cube down. Default: 24h"},
};

constexpr std::array command_keys{
    Key{.name = "format_version", .type = count, .least = "1", .arity = single},
    Key{.name = "extends"},
    Key{.name = "system",
        .value_name = "NAME|FILE",
        .help = "A preset (see `podsim systems`), a system file, or a graph: ns-3 link list, GraphML or JSON"},
    Key{.name = "pod", .arity = single,
        .value_name = "FILE", .help = "A pod file of `podsim ocs plan`, in place of a system and its size"},
    Key{.name = "slice", .value_name = "NAME", .help = "Which slice of the pod"},
    Key{.name = "host_availability", .type = number, .least = "0", .most = "1",
        .value_name = "P", .help = "The chance that a host is up. Default: 0.99,0.995,0.999"},
    Key{.name = "threads", .type = count, .least = "1", .most = "1024", .arity = single,
        .value_name = "N", .help = "Default: as many as help. Never changes a result"},
    Key{.name = "format", .type = choice, .fallback = "table", .arity = single, .choices = "table json csv",
        .value_name = "NAME", .help = "How to print"},
    Key{.name = "output", .arity = single,
        .value_name = "FILE.h5", .help = "Also write the results as HDF5", .flag = "-o,--output"},
    Key{.name = "detail", .type = flag, .arity = single,
        .help = "Store per-link and per-rank detail (default for a single row)"},
    Key{.name = "no_detail", .type = flag, .arity = single, .help = "Store no detail"},
    Key{.name = "cheapest_within", .type = number, .least = "0", .most = "1", .arity = single,
        .value_name = "P%", .help = "Print only the rows within this margin of the fastest, the cheapest network first"},
    Key{.name = "explain", .type = flag, .arity = single, .help = "List the time of each phase, and the busiest links"},
};

constexpr std::array entry_keys{
    Key{.name = "weight", .type = number, .fallback = "1", .least = "0", .most = "1e12", .arity = single},
    Key{.name = "repeats", .type = count, .fallback = "1", .least = "1", .most = "1e12", .arity = single},
};

// clang-format on

std::vector<Key> list_core_keys() {
  std::vector<Key> keys = system_keys();
  const auto add = [&](std::span<const Key> group, Scope scope) {
    for (const Key& key : group) keys.emplace_back(key).scope = scope;
  };
  add(layering_keys, Scope::system);
  add(extent_keys, Scope::extent);
  add(row_keys, Scope::row);
  add(operation_keys, Scope::row);
  add(command_keys, Scope::command);
  add(entry_keys, Scope::entry);
  return keys;
}

/// Whether the key is only for people, or prices a run without changing its time.
bool leaves_times_alone(std::string_view key) {
  static const Names others{"name", "chip.name", "chip.memory", "chip.watts", "chip.usd_per_hour"};
  return is_note(key) || is_price_key(key) || std::ranges::count(others, key) > 0;
}

/// Drops the entries of `compared` that no longer hold once `changes` are made. The keys of a chip or a framework
/// change only training steps. A change of network drops nothing, since each entry names its own.
void forget_comparisons(Settings& base, const Settings& changes) {
  const auto compared = base.find("compared");
  if (compared == base.end()) return;
  std::vector<std::string>& entries = compared->second.values;
  for (const auto& change : changes) {
    const std::string& key = change.first;
    if (!is_system_key(key) || key == "network" || leaves_times_alone(key)) continue;
    if (const auto old = base.find(key); old != base.end() && old->second.values == change.second.values) continue;
    std::erase_if(entries, [&](const std::string& entry) {
      const bool is_for_training = key.starts_with("chip.") || key.starts_with("training.");
      return !is_for_training || find_name(split(trim(entry), " ").front(), {"train"}).has_value();
    });
  }
  if (entries.empty()) base.erase(compared);
}

}  // namespace
}  // namespace run_entries

const KeyTable& core_keys() {
  static const KeyTable table(run_entries::list_core_keys());
  return table;
}

bool is_system_key(std::string_view name) {
  const Key* key = core_keys().find(name);
  return key != nullptr && key->scope == Scope::system;
}

bool is_price_key(std::string_view name) {
  return name.starts_with("scale_out.") && (name.ends_with("_usd") || name.ends_with("_watts"));
}

bool is_note(std::string_view name) {
  return name == "description" || name == "evidence" || name == "aliases" || name == "basis" || name == "compared";
}

void extend(Settings& base, const Settings& changes) {
  run_entries::forget_comparisons(base, changes);
  const auto old_kind = base.find("scale_up.kind");
  const auto new_kind = changes.find("scale_up.kind");
  if (old_kind != base.end() && new_kind != changes.end() && old_kind->second.values != new_kind->second.values) {
    std::erase_if(base, [](const auto& entry) {
      return entry.first.starts_with("scale_up.") && !core_keys().at(entry.first).generator.empty();
    });
  }
  if (const auto inherit = changes.find("chip.inherit");
      inherit != changes.end() && inherit->second.values.front() == "false") {
    std::erase_if(base, [](const auto& entry) { return entry.first.starts_with("chip."); });
  }
  overlay(base, changes);
}

}  // namespace podsim
