#include "core/linear_program.h"

#include <utility>

#include <ClpSimplex.hpp>

namespace podsim {

LinearProgram::LinearProgram() : model_(std::make_unique<ClpSimplex>()) { model_->setLogLevel(0); }

LinearProgram::~LinearProgram() = default;

int LinearProgram::add_row(double least, double most) {
  pending_.row_least.push_back(least);
  pending_.row_most.push_back(most);
  return model_->numberRows() + static_cast<int>(pending_.row_least.size()) - 1;
}

int LinearProgram::add_column(double cost, std::span<const Entry> entries, double least, double most) {
  for (const Entry& entry : entries) {
    pending_.rows.push_back(entry.row);
    pending_.values.push_back(entry.value);
  }
  pending_.starts.push_back(static_cast<int>(pending_.rows.size()));
  pending_.least.push_back(least);
  pending_.most.push_back(most);
  pending_.costs.push_back(cost);
  return model_->numberColumns() + static_cast<int>(pending_.costs.size()) - 1;
}

void LinearProgram::set_cost(int column, double cost) { model_->setObjectiveCoefficient(column, cost); }

void LinearProgram::set_most(int column, double most) { model_->setColumnUpper(column, most); }

bool LinearProgram::solve() {
  const Pending added = std::exchange(pending_, {});
  const std::vector<int> no_entries(added.row_least.size() + 1);
  model_->addRows(static_cast<int>(added.row_least.size()), added.row_least.data(), added.row_most.data(),
                  no_entries.data(), nullptr, nullptr);
  model_->addColumns(static_cast<int>(added.costs.size()), added.least.data(), added.most.data(), added.costs.data(),
                     added.starts.data(), added.rows.data(), added.values.data());
  model_->primal();
  return model_->isProvenOptimal();
}

double LinearProgram::objective() const { return model_->objectiveValue(); }

double LinearProgram::value(int column) const { return model_->getColSolution()[column]; }

double LinearProgram::dual(int row) const { return model_->getRowPrice()[row]; }

}  // namespace podsim
