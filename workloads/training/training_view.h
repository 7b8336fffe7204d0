// How the terminal shows a training step's rows.
#pragma once

#include <optional>

#include "core/table.h"
#include "workloads/table_view.h"

namespace podsim::training {

/// Returns nothing unless the rows are training steps. The view leaves out the columns that have only their plain
/// value, such as a degree of 1, which for a step would be most.
std::optional<TableView> training_view(const Table& results);

}  // namespace podsim::training
