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

PointResult Harvester::gather(FinishedPoint point, const Fabric& fabric, std::span<const RowResult> results) {
  PointResult harvest{std::move(point)};
  for (std::size_t job = 0; job < results.size(); ++job) {
    if (results[job].status != status_ok) continue;
    if (explains_) harvest.explanations[harvest.point.first_row + job] = explain(fabric, results[job]);
    if (!packs_detail_) continue;
    const std::lock_guard lock(hdf5_mutex_);
    harvest.point.rows[job].detail = pack_detail(fabric, results[job]);
  }
  return harvest;
}

std::string pack(const PointResult& harvest) {
  Packer values;
  values.point(harvest.point).number(harvest.explanations.size());
  for (const auto& entry : harvest.explanations) {
    values.number(entry.first).columns(entry.second.steps.columns()).columns(entry.second.links.columns());
    values.number(entry.second.links_as_busy);
  }
  return values.bytes();
}

PointResult unpack_harvest(std::string_view bytes) {
  Unpacker values(bytes);
  PointResult harvest{values.point()};
  for (std::uint64_t left = values.number(); left > 0; --left) {
    Explanation& explanation = harvest.explanations[values.number()];
    explanation = {table_of(values.columns()), table_of(values.columns()), values.number()};
  }
  return harvest;
}

}  // namespace podsim
