// The workload of `podsim replay` with a table: independent transfers, without a library's costs.
#include <algorithm>
#include <utility>

#include "core/checksum.h"
#include "workloads/placement.h"
#include "workloads/traffic/traffic_table.h"
#include "workloads/workload_kind.h"

namespace podsim {
namespace {

struct TrafficFile : SettingContents {
  explicit TrafficFile(InputFile& file) : traffic(parse_traffic(file.text(), file.name())) {}

  std::string identity() const override {
    std::string lines;
    for (const Transfer& line : traffic.transfers)
      lines += fmt::format("{},{},{},{}\n", line.from, line.to, line.size.count, line.start.picoseconds);
    return with_checksum(fmt::format("a table of {} transfers", traffic.transfers.size()), checksum(lines));
  }

  Traffic traffic;
};

void read_traffic_file(InputFiles& files) {
  InputFile* file = files.unread("traffic");
  if (file == nullptr) return;
  const auto contents = std::make_shared<const TrafficFile>(*file);
  file->accept(contents, file->is_worth_inlining() ? format_traffic(contents->traffic) : "");
}

class TrafficWorkload : public Workload {
 public:
  TrafficWorkload(const Point& point, RunSettings run, const System& /*system*/, const Blueprint& blueprint)
      : Workload(std::move(run)), file_(point.contents<TrafficFile>("traffic")) {
    const std::uint32_t ranks = ranks_of(point, blueprint);
    for (const Transfer& transfer : file_->traffic.transfers) {
      if (const std::uint32_t rank = std::max(transfer.from, transfer.to); rank >= ranks) {
        throw InputError("{}:{}: rank {} is out of range; {} ranks are numbered from 0 to {}", file_->traffic.name,
                         transfer.line, rank, ranks, ranks - 1);
      }
      total_.count += transfer.size.count;
    }
  }

  std::string title() const override { return "the traffic"; }

  Simulation forecast(const Fabric& fabric, CollectiveLibrary& /*library*/, const RunContext& context) const override {
    return forecast_program(fabric, program(), settings(), context);
  }

  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override {
    RowResult result{.simulation = run_engine(fabric, library, context), .title = "traffic", .lists_transfers = true};
    result.fields = {{"algbw_GBps", algbw_of(total_.real(), result.simulation.outcome.time_s)}};
    return one_row(std::move(result));
  }

  double bound_s(const LowerBound& bound, std::size_t /*index*/) const override { return bound.seconds(program()); }

  void describe(const Point& /*point*/, std::size_t /*index*/, Row& row) const override {
    row.set("traffic", file_->traffic.name);
    row.set("size_bytes", count_cell(total_.count));
  }

 private:
  /// Returns a stage for each line of the table, in order.
  Program program() const {
    Program program{.late = settings().late};
    program.stages.reserve(file_->traffic.transfers.size());
    for (const Transfer& transfer : file_->traffic.transfers) {
      program.add(transfer_stage(settings().chip_of(transfer.from), settings().chip_of(transfer.to), transfer.size));
      program.stages.back().wait = transfer.start;
    }
    return program;
  }

  std::shared_ptr<const TrafficFile> file_;
  Bytes total_;
};

}  // namespace

WorkloadKind traffic_kind() {
  return {.selects = [](const Point& point) { return point.contents<TrafficFile>("traffic") != nullptr; },
          .read = make_workload<TrafficWorkload>,
          .shared_keys = {"traffic", "compute"},
          .refusal = "a traffic table already says what is sent; leave this out",
          .read_files = read_traffic_file,
          .ranks_needed = [](const Point& point) { return point.contents<TrafficFile>("traffic")->traffic.ranks; },
          .bypasses_library = true};
}

}  // namespace podsim
