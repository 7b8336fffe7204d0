#include "workloads/row.h"

#include <algorithm>

#include "core/error.h"

namespace podsim {

std::vector<Field>::iterator Row::find(std::string_view column) {
  const auto found = std::ranges::find(fields_, column, &Field::name);
  ensure(found != fields_.end(), "a workload names a column that its row lacks");
  return found;
}

void Row::set(std::string_view column, Cell cell) {
  Cell& place = find(column)->cell;
  ensure(place.index() == cell.index(), "a workload changes the type of a column");
  place = std::move(cell);
}

void Row::insert_before(std::string_view next, const std::vector<Field>& fields) {
  fields_.insert(find(next), fields.begin(), fields.end());
}

void Row::erase(const Names& columns) {
  std::erase_if(fields_, [&](const Field& field) { return std::ranges::count(columns, field.name) > 0; });
}

}  // namespace podsim
