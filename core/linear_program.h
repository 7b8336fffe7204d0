// A linear program to minimise, solved by COIN-OR Clp. It is built column by column, and may grow between solves.
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <vector>

class ClpSimplex;

namespace podsim {

class LinearProgram {
 public:
  static constexpr double unbounded = std::numeric_limits<double>::max();

  /// A variable's coefficient in one constraint.
  struct Entry {
    int row;
    double value;
  };

  LinearProgram();
  LinearProgram(const LinearProgram&) = delete;
  LinearProgram& operator=(const LinearProgram&) = delete;
  ~LinearProgram();

  /// Adds a constraint that its sum is from `least` to `most`, and returns its number.
  int add_row(double least, double most);

  /// Adds a variable from `least` to `most`, and returns its number.
  int add_column(double cost, std::span<const Entry> entries, double least = 0, double most = unbounded);

  /// These change a variable that a solve has seen.
  void set_cost(int column, double cost);
  void set_most(int column, double most);

  /// Returns whether it found the optimum. A later solve starts from that of the one before.
  bool solve();

  /// These describe the last solve.
  double objective() const;
  double value(int column) const;
  double dual(int row) const;  // how the objective grows with the row's limit

 private:
  /// The rows and columns that Clp has not been given yet. It takes them far faster together than one by one.
  struct Pending {
    std::vector<double> row_least;
    std::vector<double> row_most;
    std::vector<double> least;
    std::vector<double> most;
    std::vector<double> costs;
    std::vector<int> starts{0};
    std::vector<int> rows;
    std::vector<double> values;
  };

  std::unique_ptr<ClpSimplex> model_;
  Pending pending_;
};

}  // namespace podsim
