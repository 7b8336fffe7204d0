#include "sweep/row_fabric.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <set>

#include "topology/builder/builder.h"
#include "topology/direct_connect_layout.h"
#include "topology/engineering/topology_engineering.h"
#include "topology/faults/damage.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// A candidate must be faster than the best so far by this ratio, so the simpler one wins a tie.
constexpr double least_gain = 1 + 1e-9;

Blueprint with_plan(Blueprint blueprint, CircuitPlan plan) {
  blueprint.hardware.scale_out.value().direct_connect.plan = std::make_shared<const CircuitPlan>(std::move(plan));
  return blueprint;
}

/// Returns the healthy fabric in which one link, as wide as all of a block's chips and ports, joins each pair of
/// blocks.
Fabric unlimited_fabric(const Blueprint& blueprint) {
  const DirectConnectLayout layout = direct_connect_layout_of(blueprint);
  CircuitPlan plan{.links = CircuitCounts(layout.leaves), .width = layout.chips_per_leaf + layout.ports_per_block};
  for (std::uint32_t from = 0; from < layout.leaves; ++from) {
    for (std::uint32_t to = 0; to < layout.leaves; ++to) plan.links(from, to) = from == to ? 0 : 1;
  }
  Blueprint unlimited = with_plan(blueprint, std::move(plan));
  unlimited.faults.clear();
  return build_fabric(unlimited);
}

BlockDemand bytes_on_circuits(const Fabric& fabric, const Detail& detail) {
  BlockDemand demand(fabric.blueprint().leaves());
  const Node first = fabric.node_ranges().back().first;
  for (LinkId link = fabric.link_at(first, 0); link < detail.link_bytes.size(); ++link) {
    if (const Node target = fabric.link(link).target; target >= first)
      demand(fabric.source(link) - first, target - first) += detail.link_bytes[link];
  }
  return demand;
}

/// Returns how many more bytes go one way than the other, summed over the pairs of blocks.
double one_way_bytes(const BlockDemand& demand) {
  double bytes = 0;
  for (std::uint32_t from = 0; from < demand.blocks(); ++from) {
    for (std::uint32_t to = 0; to < from; ++to) {
      const double difference = std::abs(demand(from, to) - demand(to, from));
      if (difference > 1e-6 * demand(from, to)) bytes += difference;
    }
  }
  return bytes;
}

Outcome forecast_on(const RowFabric& row, const Point& point, const RunContext& context) {
  const auto workload = row.workload(point);
  CollectiveLibrary library(row.fabric, row.system.library, workload->settings().seed, context, row.schedules);
  return workload->forecast(row.fabric, library, context).outcome;
}

/// Returns one way to run a point, on the `unlimited` fabric, with its demand and its time there.
RowFabric measure_demand(const Point& point, const System& system, const Fabric& unlimited, const Settings& choice,
                         const RunContext& context) {
  RowFabric row{system, unlimited, choice, std::make_shared<ScheduleStore>()};
  RunContext counting = context.aside();
  counting.detail = true;
  const Outcome outcome = forecast_on(row, point, counting);
  row.demand = bytes_on_circuits(unlimited, outcome.detail);
  row.forecast_s = outcome.time_s;
  return row;
}

/// Returns the keys that fix each choice of a single collective's library, or one empty set if there is no choice.
std::vector<Settings> library_choices(const Workload& workload) {
  std::vector<Settings> choices;
  std::set<std::pair<std::string_view, ProtocolId>> seen;
  for (const Choice& choice : workload.shortlist()) {
    if (!seen.emplace(choice.algorithm->name, choice.protocol).second) continue;
    Settings& keys = choices.emplace_back();
    keys["algorithm"] = {{std::string(choice.algorithm->name)}, "algorithm"};
    if (choice.protocol) keys["protocol"] = {{std::string(protocol_kinds.at(*choice.protocol).name)}, "protocol"};
  }
  return choices.size() > 1 ? choices : std::vector<Settings>(1);
}

class FabricSearch {
 public:
  FabricSearch(const Point& point, const Blueprint& blueprint, const RunContext& context)
      : point_(point), blueprint_(blueprint), context_(context), layout_(direct_connect_layout_of(blueprint)) {}

  std::shared_ptr<const RowFabric> run(const System& system) {
    const DirectConnect& design = blueprint_.hardware.scale_out.value().direct_connect;
    const std::vector<RowFabric> ways = ways_to_run(system);
    const CircuitCounts usual =
        design.plan ? design.plan->links : even_circuits(layout_.leaves, layout_.ports_per_block);
    for (const RowFabric& way : ways) {
      if (may_win(way)) time(way, {usual});
      if (design.transit && may_win(way)) time_with_transit(way, usual);
    }
    for (const RowFabric& way : ways) {
      if (design.engineered && may_win(way)) time_engineered(way, usual, design.transit);
    }
    if (!best_) std::rethrow_exception(failure_);
    return best_;
  }

 private:
  /// Returns each choice of the library, with its rings one way and, where that evens out the demand, both ways. They
  /// are in order of their times on the unlimited fabric, which no real circuits beat.
  std::vector<RowFabric> ways_to_run(const System& system) {
    const Fabric unlimited = unlimited_fabric(blueprint_);
    System both_ways = system;
    both_ways.library.rings_both_ways = true;
    std::vector<RowFabric> ways;
    for (const Settings& choice : library_choices(*read_workload(point_, system, blueprint_))) {
      const double uneven =
          one_way_bytes(ways.emplace_back(measure_demand(point_, system, unlimited, choice, context_)).demand);
      if (uneven == 0) continue;
      RowFabric other = measure_demand(point_, both_ways, unlimited, choice, context_);
      // Rings turn round only for the circuits' sake.
      other.forecast_s = std::max(other.forecast_s, ways.back().forecast_s);
      if (one_way_bytes(other.demand) < 0.99 * uneven) ways.push_back(std::move(other));
    }
    std::ranges::stable_sort(ways, {}, &RowFabric::forecast_s);
    return ways;
  }

  bool may_win(const RowFabric& way) const { return !best_ || way.forecast_s * least_gain < best_->forecast_s; }

  /// Times the circuits that suit the way's demand, unless they are the `usual` ones. With transit it also times those
  /// that direct routing would get, which may be faster in simulation although the linear program prefers others.
  void time_engineered(const RowFabric& way, const CircuitCounts& usual, bool transit) {
    const CircuitCounts circuits = engineer_circuits(way.demand, layout_.ports_per_block, transit);
    if (circuits != usual) {
      time(way, {circuits});
      if (transit && may_win(way)) time_with_transit(way, circuits);
    }
    if (!transit || !may_win(way)) return;
    const CircuitCounts direct = engineer_circuits(way.demand, layout_.ports_per_block, false);
    if (direct == usual || direct == circuits) return;
    time(way, {direct});
    if (best_ && best_->circuits() == direct && may_win(way)) time_with_transit(way, direct);
  }

  void time_with_transit(const RowFabric& way, const CircuitCounts& circuits) {
    if (layout_.leaves > 2) time(way, weighted_plan(circuits, way.demand));
  }

  /// Keeps the fabric with this plan if the workload is fastest there so far.
  void time(const RowFabric& way, CircuitPlan plan) {
    RowFabric row{way.system, build_fabric(with_plan(blueprint_, std::move(plan))), way.choice,
                  std::make_shared<ScheduleStore>(), way.demand};
    try {
      row.forecast_s = forecast_on(row, point_, context_).time_s;
    } catch (const RunError&) {
      if (!failure_) failure_ = std::current_exception();
      return;
    }
    if (may_win(row)) best_ = std::make_shared<const RowFabric>(std::move(row));
  }

  const Point& point_;
  const Blueprint& blueprint_;
  const RunContext& context_;
  DirectConnectLayout layout_;
  std::shared_ptr<const RowFabric> best_;
  std::exception_ptr failure_;  // of the first run that could not finish
};

/// Returns the blueprint, faults included, with the circuits that the point gets without any fault. Throws a RunError
/// if a fault names a circuit that is not among them, since another row may well have it.
Blueprint engineered_while_healthy(const Point& point, const System& system, const Blueprint& blueprint,
                                   const RunContext& context) {
  const Settings no_faults{{"faults", {}}};
  Blueprint healthy = blueprint;
  healthy.faults.clear();
  const auto row = FabricSearch(point.with(no_faults), healthy, context).run(system);
  for (const Fault& fault : blueprint.faults) {
    try {
      links_hit(row->fabric, fault);
    } catch (const InputError& error) {
      throw RunError("{} {}: on the circuits engineered for this row, {}", point.origin("faults"), fault.text,
                     error.what());
    }
  }
  return with_circuits(blueprint, row->circuits());
}

}  // namespace

std::unique_ptr<Workload> RowFabric::workload(const Point& point) const {
  return read_workload(point.with(choice), system, fabric.blueprint());
}

std::shared_ptr<const RowFabric> fit_fabric(const Point& point, const System& system, const Blueprint& blueprint,
                                            const RunContext& context) {
  const RunContext aside = context.aside();
  const bool has_faults = !blueprint.faults.empty() || !point.list("faults").empty();
  if (has_faults && blueprint.hardware.scale_out.value().direct_connect.engineered)
    return FabricSearch(point, engineered_while_healthy(point, system, blueprint, aside), aside).run(system);
  return FabricSearch(point, blueprint, aside).run(system);
}

BlockDemand demand_of(const Point& point, const System& system, const Blueprint& blueprint, const RunContext& context) {
  return measure_demand(point, system, unlimited_fabric(blueprint), {}, context).demand;
}

Blueprint with_circuits(Blueprint blueprint, const CircuitCounts& circuits) {
  blueprint.hardware.scale_out.value().direct_connect.engineered = false;
  blueprint = with_plan(std::move(blueprint), {circuits});
  direct_connect_layout_of(blueprint);  // checks them
  return blueprint;
}

}  // namespace podsim
