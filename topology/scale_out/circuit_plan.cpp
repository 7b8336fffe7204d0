#include "topology/scale_out/circuit_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/linear_program.h"

namespace podsim {
namespace {

/// The flows of a demand over direct and transit paths, in a linear program whose caller adds the links' capacities.
/// Bytes are in units of the largest demand.
class PathFlows {
 public:
  /// Paths use only the hops that are `usable`.
  PathFlows(const BytesBetweenBlocks& demand, const CircuitRates& usable, bool transit)
      : hop_rows_(demand.blocks()), columns_(demand.blocks()) {
    double largest = 0;
    for_each_pair([&](std::uint32_t from, std::uint32_t to) {
      largest = std::max(largest, demand(from, to));
      hop_rows_(from, to) = program.add_row(-LinearProgram::unbounded, 0);
    });
    for_each_pair([&](std::uint32_t from, std::uint32_t to) {
      if (demand(from, to) > 0) add_paths(from, to, demand(from, to) / largest, usable, transit);
    });
  }

  template <typename Visit>
  void for_each_pair(const Visit& visit) const {
    for (std::uint32_t from = 0; from < hop_rows_.blocks(); ++from) {
      for (std::uint32_t to = 0; to < hop_rows_.blocks(); ++to) {
        if (from != to) visit(from, to);
      }
    }
  }

  /// Returns the constraint that a hop's flow, less its capacity, is at most zero.
  int hop_row(std::uint32_t from, std::uint32_t to) const { return hop_rows_(from, to); }

  void solve() {
    if (!program.solve()) throw RunError("the linear program of the paths between blocks found no optimum");
  }

  std::vector<WeightedPath> weights(std::uint32_t from, std::uint32_t to) const {
    std::vector<WeightedPath> paths;
    double sum = 0;
    for (const auto& column : columns_(from, to)) {
      const double flow = program.value(column.second);
      if (flow < 1e-9) continue;
      paths.push_back({column.first, flow});
      sum += flow;
    }
    for (WeightedPath& path : paths) path.weight /= sum;
    return paths;
  }

  LinearProgram program;

 private:
  void add_paths(std::uint32_t from, std::uint32_t to, double bytes, const CircuitRates& usable, bool transit) {
    // Transit costs enough to break ties, and too little to lengthen the time.
    const double transit_cost = 1e-3 / hop_rows_.blocks();
    int row = -1;
    for (std::uint32_t next = 0; next < hop_rows_.blocks(); ++next) {
      if (next == from || usable(from, next) == 0 || (next != to && (!transit || usable(next, to) == 0))) continue;
      if (row < 0) row = program.add_row(bytes, bytes);
      std::vector<LinearProgram::Entry> entries{{row, 1}, {hop_rows_(from, next), 1}};
      if (next != to) entries.push_back({hop_rows_(next, to), 1});
      columns_(from, to).emplace_back(next, program.add_column(next == to ? 0 : transit_cost, entries));
    }
  }

  ByBlockPair<int> hop_rows_;
  ByBlockPair<std::vector<std::pair<std::uint32_t, int>>> columns_;  // each path's next block, and its variable
};

/// Returns the fractions of circuits that carry the demand in the least time. The variables are circuits times time.
CircuitRates fractional_circuits(const BytesBetweenBlocks& demand, std::uint32_t ports, bool transit) {
  const std::uint32_t blocks = demand.blocks();
  CircuitRates circuits(blocks);
  for (std::uint32_t pair = 0; pair < blocks * blocks; ++pair) circuits(pair / blocks, pair % blocks) = 1;
  PathFlows flows(demand, circuits, transit);
  std::vector<LinearProgram::Entry> port_rows;
  port_rows.reserve(blocks);
  for (std::uint32_t block = 0; block < blocks; ++block)
    port_rows.push_back({flows.program.add_row(-LinearProgram::unbounded, 0), -1});
  const int time = flows.program.add_column(1, port_rows);
  ByBlockPair<int> columns(blocks);
  flows.for_each_pair([&](std::uint32_t from, std::uint32_t to) {
    if (from > to) return;
    const std::vector<LinearProgram::Entry> entries{
        {flows.hop_row(from, to), -1}, {flows.hop_row(to, from), -1}, {port_rows[from].row, 1}, {port_rows[to].row, 1}};
    columns(from, to) = columns(to, from) = flows.program.add_column(0, entries);
  });
  flows.solve();
  const double scale = flows.program.value(time) > 0 ? ports / flows.program.value(time) : 0;
  flows.for_each_pair([&](std::uint32_t from, std::uint32_t to) {
    circuits(from, to) = std::max(0.0, scale * flows.program.value(columns(from, to)));
  });
  return circuits;
}

}  // namespace

// The ports that are left over go to the nearest blocks round a circle, and an odd one across it.
CircuitCounts evenly_spread_circuits(std::uint32_t blocks, std::uint32_t ports) {
  CircuitCounts circuits(blocks);
  for (std::uint32_t from = 0; from < blocks; ++from) {
    for (std::uint32_t to = from + 1; to < blocks; ++to) {
      const std::uint32_t left = ports % (blocks - 1);
      const bool is_near = std::min(to - from, blocks - (to - from)) <= left / 2;
      const bool is_across = left % 2 == 1 && from < blocks / 2 && to == from + blocks / 2;
      circuits(from, to) = circuits(to, from) = ports / (blocks - 1) + (is_near || is_across ? 1 : 0);
    }
  }
  return circuits;
}

// The fractions are rounded down, and each further circuit goes to the pair that is shortest of its fraction.
CircuitCounts circuits_for_demand(const BytesBetweenBlocks& demand, std::uint32_t ports, bool transit) {
  const std::uint32_t blocks = demand.blocks();
  const CircuitRates wanted = fractional_circuits(demand, ports, transit);
  CircuitCounts circuits(blocks);
  std::vector<std::uint32_t> used(blocks);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> open;
  const auto add = [&](std::uint32_t from, std::uint32_t to, std::uint32_t count) {
    circuits(to, from) = circuits(from, to) += count;
    used[from] += count;
    used[to] += count;
  };
  for (std::uint32_t from = 0; from < blocks; ++from) {
    for (std::uint32_t to = from + 1; to < blocks; ++to) {
      add(from, to, static_cast<std::uint32_t>(wanted(from, to) + 1e-6));
      open.emplace_back(from, to);
    }
  }
  const auto shortage = [&](const auto& pair) {
    return (wanted(pair.first, pair.second) + 1e-9) / (circuits(pair.first, pair.second) + 1e-6);
  };
  while (true) {
    std::erase_if(open, [&](const auto& pair) { return used[pair.first] >= ports || used[pair.second] >= ports; });
    if (open.empty()) return circuits;
    const auto neediest = std::ranges::max(open, {}, shortage);
    add(neediest.first, neediest.second, 1);
  }
}

std::shared_ptr<const WeightedPaths> best_weights(const BytesBetweenBlocks& demand, const CircuitRates& rates) {
  PathFlows flows(demand, rates, true);
  std::vector<LinearProgram::Entry> capacities;
  double all = 0;
  flows.for_each_pair([&](std::uint32_t from, std::uint32_t to) { all += rates(from, to); });
  flows.for_each_pair([&](std::uint32_t from, std::uint32_t to) {
    if (rates(from, to) > 0) capacities.push_back({flows.hop_row(from, to), -rates(from, to) * demand.blocks() / all});
  });
  flows.program.add_column(1, capacities);
  flows.solve();
  WeightedPaths weights(demand.blocks());
  flows.for_each_pair([&](std::uint32_t from, std::uint32_t to) { weights(from, to) = flows.weights(from, to); });
  return std::make_shared<const WeightedPaths>(std::move(weights));
}

CircuitPlan weighted_plan(const CircuitCounts& circuits, const BytesBetweenBlocks& demand) {
  CircuitRates rates(circuits.blocks());
  for (std::uint32_t from = 0; from < circuits.blocks(); ++from) {
    for (std::uint32_t to = 0; to < circuits.blocks(); ++to) rates(from, to) = circuits(from, to);
  }
  return {circuits, best_weights(demand, rates), demand};
}

bool are_joined(const CircuitCounts& circuits, std::uint32_t from, std::uint32_t to, bool transit) {
  if (circuits(from, to) > 0) return true;
  for (std::uint32_t next = 0; transit && next < circuits.blocks(); ++next) {
    if (circuits(from, next) > 0 && circuits(next, to) > 0) return true;
  }
  return false;
}

}  // namespace podsim
