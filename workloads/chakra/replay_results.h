// What a replay tells its user, before the run and in its rows.
#pragma once

#include <string>
#include <vector>

#include "sweep/row.h"

namespace podsim {

/// What was found in the files.
struct Inventory {
  std::string heading;
  Table nodes;  // of a trace
};

Inventory inventory_of(const Point& point);

std::vector<std::string> replay_warnings(const Point& point, const Blueprint& blueprint);

void add_replay_columns(const Point& point, const RowResult& result, std::vector<Field>& row);

}  // namespace podsim
