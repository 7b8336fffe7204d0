// One workload on a Clos, on even circuits and on engineered ones.
#include "studies/ocs/ocs_engineer.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "settings/applicability.h"
#include "settings/graph_system.h"
#include "studies/ocs/block_runs.h"
#include "topology/direct_connect_layout.h"
#include "topology/engineering/circuit_counts.h"
#include "topology/engineering/topology_engineering.h"

namespace podsim {
namespace {

/// Circuits that move few may be this much slower in simulation than those that are engineered afresh.
constexpr double most_slowdown_for_fewer_moves = 1.02;

Settings with_network_kind(Settings settings, const char* kind) {
  settings["scale_out.kind"] = {{kind}, "scale_out.kind"};
  return settings;
}

/// Returns the study with one kind of scale-out network, and without the keys that only the `other` kind reads.
Settings only_for_kind(const Settings& study, const char* kind, const char* other) {
  Settings own = with_network_kind(study, kind);
  const Settings others = with_network_kind(study, other);
  for (const Key& key : core_keys()) {
    if (!applies(key, Point(own)) && applies(key, Point(others))) own.erase(std::string(key.name));
  }
  return own;
}

/// Blocks spray their packets, so the Clos does too, unless the study chooses. Switches without a limit on their ports
/// would make a Clos of one switch, so its leaves are then the blocks.
Settings clos_beside(const Settings& study, const Blueprint& blocks) {
  Settings clos = only_for_kind(study, "clos", "direct-connect");
  const Point point(clos);
  const Setting* balancing = point.find("scale_out.balancing");
  if (point.text("scale_out.balancing") == "ecmp" && (balancing == nullptr || balancing->source == Source::preset))
    clos["scale_out.balancing"] = {{"spray"}, "scale_out.balancing", Source::preset};
  if (point.count("scale_out.ports") == 0) {
    clos.try_emplace("scale_out.chips_per_leaf",
                     Setting{{std::to_string(direct_connect_layout_of(blocks).chips_per_leaf)},
                             "scale_out.chips_per_block",
                             Source::preset});
  }
  return clos;
}

void check_same_layer(const OpticalLayer& old, const OpticalLayer& layer) {
  if (old == layer) return;
  throw InputError(
      "--from: the file has {} blocks of {} ports on switches of {}, but this network has {} of {} on switches of {}; "
      "give the same ranks, scale_out.ports_per_block and scale_out.ocs_ports",
      old.blocks, old.ports_per_block, old.ocs_ports, layer.blocks, layer.ports_per_block, layer.ocs_ports);
}

double transit_share_of(const RowFabric& row) {
  const CircuitPlan& plan = *row.fabric.blueprint().hardware.scale_out.value().direct_connect.plan;
  double all = 0;
  double direct = 0;
  for_each_ordered_pair(row.demand.blocks(), [&](std::uint32_t from, std::uint32_t to) {
    double share = plan.links(from, to) > 0 ? 1 : 0;
    if (plan.weights) {
      const std::vector<BlockPath>& paths = (*plan.weights)[from * row.demand.blocks() + to];
      const auto path = std::ranges::find(paths, to, &BlockPath::next);
      share = path == paths.end() ? 0 : path->weight;
    }
    all += row.demand(from, to);
    direct += share * row.demand(from, to);
  });
  return all > 0 ? 1 - direct / all : 0;
}

class DesignTable {
 public:
  /// The first row is the one that the others are compared with.
  void add(const char* design, const NetworkRun& run, double moved = undefined) {
    if (table.rows() == 0) first_s_ = run.time_s;
    const auto copy = [&](std::string_view name, std::string_view unit) {
      return Field{name, run.rows.at(name, 0), unit};
    };
    table.add_row({copy("system", ""),
                   copy("ranks", "1"),
                   {"design", std::string(design)},
                   {"time_s", run.time_s, "s"},
                   {"slowdown", run.time_s == first_s_ ? 1 : run.time_s / first_s_, "1"},
                   {"transit_share", run.own ? transit_share_of(*run.own) : undefined, "1"},
                   {"moved_circuits", moved, "1"},
                   copy("scale_out_switches", "1"),
                   copy("transceivers", "1"),
                   copy("network_usd", "USD"),
                   copy("network_watts", "W"),
                   {"status", run.status},
                   copy("evidence", "")});
  }

  Table table;

 private:
  double first_s_ = 0;
};

/// Returns the run on circuits that keep many of `old`, or `best` if that is much faster.
NetworkRun run_with_few_moves(const SinglePoint& blocks, const NetworkRun& best, const CircuitCounts& old) {
  const CircuitCounts kept = keep_old_circuits(best.own->demand, blocks.layer().ports_per_block,
                                               blocks.design().transit, best.own->circuits(), old);
  const NetworkRun run = kept == best.own->circuits() ? best : blocks.run_on(kept);
  return run.time_s <= best.time_s * most_slowdown_for_fewer_moves ? run : best;
}

/// Returns a note if the blocks are bought as two tiers of switches, which takes away much of what they save.
std::string two_tier_note(const Bill& bill, const Blueprint& blueprint) {
  if (std::ranges::count(bill.by_role, "block-spine", &BillLine::name) == 0) return "";
  const DirectConnectLayout layout = direct_connect_layout_of(blueprint);
  return fmt::format(
      "A block is priced as two tiers of switches, since its {} chips and {} optical ports do not fit one of {} ports",
      layout.chips_per_leaf, layout.ports_per_block, blueprint.hardware.scale_out.value().ports);
}

void require_finished_design(const NetworkRun& run) {
  if (run.status != status_ok) throw RunError("on engineered circuits, {}", run.status);
}

}  // namespace

EngineeredNetwork engineer_network(const std::vector<Settings>& systems, const std::optional<SwitchSettings>& from,
                                   const RunOptions& options) {
  if (systems.size() > 1) throw InputError("circuits are engineered for one system, not a list of {}", systems.size());
  const Settings& study = systems.front();
  const Point point(study);
  if (graph_in(point) || point.has("slurm_topology") || !has_network(point, "scale_out"))
    throw InputError("{} has no generated scale-out network to replace; choose a system with a Clos or blocks",
                     point.text("name"));
  const RunOptions once = warning_once(options);
  const SinglePoint blocks(only_for_kind(study, "direct-connect", "clos"), once);
  const OpticalLayer layer = blocks.layer();
  if (from) check_same_layer(from->layer, layer);
  if (!blocks.blueprint().faults.empty()) {
    throw InputError(
        "{}: the designs have different links, so they are compared healthy; store the circuits with -o, "
        "and give them to `podsim run` with the faults",
        point.origin("faults"));
  }
  const SinglePoint clos(clos_beside(study, blocks.blueprint()), once);

  DesignTable designs;
  designs.add("clos", clos.run(clos.blueprint()));
  designs.add("even", blocks.run_on(even_circuits(layer.blocks, layer.ports_per_block)));
  if (blocks.design().plan) designs.add("stored", blocks.run(blocks.blueprint()));
  NetworkRun best = blocks.run_engineered();
  require_finished_design(best);
  if (from) {
    const NetworkRun unchanged = blocks.run_on(from->counts());
    designs.add("from", unchanged, 0);
    best = unchanged.time_s <= best.time_s * 1.01 ? unchanged : run_with_few_moves(blocks, best, from->counts());
  }
  const SwitchSettings settings = set_switches(best.own->circuits(), from.value_or(SwitchSettings{layer, {}}), options);
  if (settings.counts() != best.own->circuits()) best = blocks.run_on(settings.counts());
  require_finished_design(best);
  designs.add("engineered", best, from ? static_cast<double>(moved_circuits(*from, settings)) : undefined);
  return {std::move(designs.table), {settings, best.own->demand}, two_tier_note(best.bill, blocks.blueprint())};
}

}  // namespace podsim
