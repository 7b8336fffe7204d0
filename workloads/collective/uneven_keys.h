// The keys `skew` and `matrix`, which make an all-to-all uneven.
#pragma once

#include <memory>
#include <vector>

#include "library/collective_call.h"
#include "settings/input_file.h"
#include "settings/point.h"
#include "workloads/collective/matrix_table.h"

namespace podsim {

void read_matrix_file(InputFiles& files);

/// Returns null if the point has no matrix.
std::shared_ptr<const Matrix> matrix_in(const Point& point);

bool is_uneven(const Point& point);

/// Gives `call` the sizes between pairs that the point's skew or matrix asks for. A matrix without `size` also sets the
/// call's size, to its mean row. Rank r of `grouping` runs on `chips[r]`, or on chip r if that is empty.
void read_pair_sizes(const Point& point, const Grouping& grouping, const std::vector<Chip>& chips,
                     CollectiveCall& call);

}  // namespace podsim
