#include "topology/engineering/path_program.h"

#include <algorithm>
#include <map>

#include "core/linear_program.h"
#include "topology/engineering/pair_classes.h"

namespace podsim {
namespace {

// Any problem of 16 blocks is within both.
constexpr std::size_t most_pair_classes = 600;
constexpr std::size_t most_path_classes = 4000;

class PathProgram {
 public:
  PathProgram(const PathProblem& problem, PairClasses classes)
      : problem_(problem),
        classes_(std::move(classes)),
        unit_(problem.block_bound()),
        link_rows_(classes_.all.size()),
        paths_(classes_.all.size()) {}

  std::optional<PathSolution> solve() {
    for (std::size_t index = 0; index < classes_.all.size(); ++index) {
      if (problem_.has_link(classes_.all[index].from, classes_.all[index].to))
        link_rows_[index] = program_.add_row(-LinearProgram::unbounded, 0);
    }
    const int time = program_.add_column(1, problem_.capacities == nullptr ? add_free_circuits() : given_capacities());
    std::size_t path_classes = 0;
    for (std::size_t index = 0; index < classes_.all.size(); ++index) {
      add_paths(classes_.all[index], paths_[index]);
      path_classes += paths_[index].size();
      if (path_classes > most_path_classes) return std::nullopt;
    }
    if (!program_.solve()) return std::nullopt;
    PathSolution solution{weights(), prices(), program_.value(time) * unit_};

    program_.set_cost(time, 0);
    program_.set_most(time, program_.value(time) * (1 + 1e-10));
    for (const auto& transit : transit_bytes_) program_.set_cost(transit.first, transit.second);
    if (program_.solve()) solution.weights = weights();
    return solution;
  }

 private:
  using Entries = std::vector<LinearProgram::Entry>;
  using Hops =
      std::pair<std::uint32_t, std::uint32_t>;  // the classes of a path's links; a direct one ends in a block's

  /// The paths of one pair that have the same `Hops`. Their variable is the sum of their weights.
  struct PathClass {
    int column = 0;
    int paths = 0;
  };

  Hops hops_of(std::uint32_t from, std::uint32_t next, std::uint32_t to) const {
    return {classes_.of(from, next), classes_.of(next, to)};
  }

  /// Clp takes a row only once in a column.
  static void add_entry(Entries& entries, int row, double value) {
    const auto found = std::ranges::find(entries, row, &LinearProgram::Entry::row);
    (found == entries.end() ? entries.emplace_back(LinearProgram::Entry{row, 0}) : *found).value += value;
  }

  /// Returns the entries of t. A link's row is for one link of its class.
  Entries given_capacities() const {
    Entries entries;
    for (std::size_t index = 0; index < classes_.all.size(); ++index) {
      const PairClass& link = classes_.all[index];
      if (problem_.has_link(link.from, link.to))
        entries.push_back({link_rows_[index], -(*problem_.capacities)(link.from, link.to)});
    }
    return entries;
  }

  /// Adds y and the blocks' rows, and returns the entries of t.
  Entries add_free_circuits() {
    Entries time;
    std::map<std::uint32_t, Entries> circuits;  // by the lower class of a link and its reverse
    const auto circuits_of = [&](std::uint32_t from, std::uint32_t to) -> Entries& {
      return circuits[std::min(classes_.of(from, to), classes_.of(to, from))];
    };
    for (const PairClass& pair : classes_.all) {
      if (pair.from != pair.to) {
        circuits_of(pair.from, pair.to).push_back({link_rows_[classes_.of(pair.from, pair.to)], -1});
        continue;
      }
      time.push_back({program_.add_row(-LinearProgram::unbounded, 0), -1});
      for (std::uint32_t other = 0; other < problem_.blocks(); ++other) {
        if (other != pair.from) add_entry(circuits_of(pair.from, other), time.back().row, 1);
      }
    }
    for (const auto& entries : circuits) program_.add_column(0, entries.second);
    return time;
  }

  void add_paths(const PairClass& pair, std::map<Hops, PathClass>& paths) {
    const double bytes = problem_.demand(pair.from, pair.to) * pair.pairs / unit_;
    if (bytes == 0) return;
    const int whole = program_.add_row(1, 1);
    for (std::uint32_t next = 0; next < problem_.blocks(); ++next) {
      if (!problem_.has_path(pair.from, next, pair.to)) continue;
      const Hops hops = hops_of(pair.from, next, pair.to);
      PathClass& path = paths[hops];
      if (path.paths++ > 0) continue;
      Entries entries{{whole, 1}, {link_rows_[hops.first], bytes / classes_.all[hops.first].pairs}};
      if (next != pair.to) add_entry(entries, link_rows_[hops.second], bytes / classes_.all[hops.second].pairs);
      path.column = program_.add_column(0, entries);
      // Even a tiny demand pays enough for transit that Clp's tolerance does not hide it.
      if (next != pair.to) transit_bytes_.emplace_back(path.column, std::max(bytes, 1e-5));
    }
  }

  PathWeights weights() const {
    PathWeights all(problem_.demand.values().size());
    for_each_ordered_pair(problem_.blocks(), [&](std::uint32_t from, std::uint32_t to) {
      const std::map<Hops, PathClass>& paths = paths_[classes_.of(from, to)];
      std::vector<BlockPath>& taken = all[from * problem_.blocks() + to];
      double sum = 0;
      for (std::uint32_t next = 0; !paths.empty() && next < problem_.blocks(); ++next) {
        if (!problem_.has_path(from, next, to)) continue;
        const PathClass& path = paths.at(hops_of(from, next, to));
        if (program_.value(path.column) < 1e-7) continue;
        taken.push_back({next, program_.value(path.column) / path.paths});
        sum += taken.back().weight;
      }
      for (BlockPath& path : taken) path.weight /= sum;
    });
    return all;
  }

  LinkPrices prices() const {
    LinkPrices all(problem_.blocks());
    for_each_ordered_pair(problem_.blocks(), [&](std::uint32_t from, std::uint32_t to) {
      const std::uint32_t link = classes_.of(from, to);
      if (problem_.has_link(from, to))
        all(from, to) = std::max(0.0, -program_.dual(link_rows_[link])) / classes_.all[link].pairs;
    });
    return all;
  }

  const PathProblem& problem_;
  PairClasses classes_;
  double unit_;  // of bytes, chosen so that t is near 1
  LinearProgram program_;
  std::vector<int> link_rows_;                         // by class
  std::vector<std::map<Hops, PathClass>> paths_;       // by class
  std::vector<std::pair<int, double>> transit_bytes_;  // by column
};

}  // namespace

std::optional<PathSolution> solve_by_simplex(const PathProblem& problem) {
  PairClasses classes = classify_pairs(problem);
  if (classes.all.size() > most_pair_classes) return std::nullopt;
  return PathProgram(problem, std::move(classes)).solve();
}

}  // namespace podsim
