#include "sweep/store/point_result.h"

#include "sweep/store/packing.h"
#include "sweep/store/results_writer.h"

namespace podsim {
namespace {

Table table_of(std::vector<Column> columns) {
  Table table;
  for (Column& column : columns) table.add_column(std::move(column));
  return table;
}

}  // namespace

PointResult PointResultMaker::make(FinishedPoint point, const Fabric& fabric, const PointRun& run) {
  PointResult kept{std::move(point)};
  for (std::size_t index = 0; index < run.rows.size(); ++index) {
    const RowRun& row = run.rows[index];
    if (row.status != status_ok) continue;
    if (explains_)
      kept.explanations[kept.point.first_row + index] =
          explain(row.fabric(&fabric), row.result, run.workload->settings());
    if (!packs_detail_) continue;
    const std::lock_guard lock(hdf5_mutex_);
    kept.point.rows[index].detail = pack_detail(row.fabric(&fabric), row.result, run.workload->settings());
  }
  return kept;
}

std::string pack(const PointResult& result) {
  Packer values;
  values.point(result.point).number(result.explanations.size());
  for (const auto& entry : result.explanations) {
    values.number(entry.first).columns(entry.second.steps.columns()).columns(entry.second.links.columns());
    values.number(entry.second.links_as_busy);
  }
  return values.bytes();
}

PointResult unpack_point_result(std::string_view bytes) {
  Unpacker values(bytes);
  PointResult result{values.point()};
  for (std::uint64_t left = values.number(); left > 0; --left) {
    Explanation& explanation = result.explanations[values.number()];
    explanation = {table_of(values.columns()), table_of(values.columns()), values.number()};
  }
  return result;
}

}  // namespace podsim
