// Fuzzes the readers of traffic tables, job logs, matrices and tables of measurements, which share the CSV reader.
#include "fuzz/target.h"
#include "studies/calibration/measurement_table.h"
#include "studies/operation/job_log.h"
#include "workloads/collective/matrix_table.h"
#include "workloads/traffic/traffic_table.h"

void podsim::fuzz(std::string_view input) {
  if (const auto traffic = unless_refused([&] { return parse_traffic(input, "table"); })) {
    const std::string plain = format_traffic(*traffic);
    ensure(format_traffic(parse_traffic(plain, "plain")) == plain, "a traffic table does not read back");
  }
  if (const auto matrix = unless_refused([&] { return parse_matrix(input, "table"); }))
    ensure(parse_matrix(format_matrix(*matrix), "plain").weights == matrix->weights, "a matrix does not read back");
  if (const auto log = unless_refused([&] { return operation::parse_job_log(input, "table"); })) {
    const std::string plain = operation::format_job_log(*log);
    ensure(operation::parse_job_log(plain, "plain").jobs.size() == log->jobs.size(), "a job log does not read back");
  }
  if (!is_measurement_table(input)) return;
  const auto table = unless_refused([&] { return read_measurement_table(input, "table"); });
  for (const TableSeries& series : table.value_or(std::vector<TableSeries>()))
    unless_refused([&] { return read_flags_cell(series.flags); });
}
