// Fuzzes the reader of nccl-tests logs, and the inference of each run's collective and layout.
#include "fuzz/target.h"
#include "settings/system_files.h"
#include "studies/calibration/nccl_inference.h"

void podsim::fuzz(std::string_view input) {
  static const Settings system = load_system("h100", {}, "the target", core_keys());
  static const Settings flags;
  for (const NcclRun& run :
       unless_refused([&] { return read_nccl_log(input, "log"); }).value_or(std::vector<NcclRun>())) {
    if (run.rows.empty()) continue;  // the loader refuses it
    const std::string collective = unless_refused([&] { return infer_collective(run); }).value_or("all-reduce");
    unless_refused([&] { return infer_layout(run, collective, Point(system), Point(flags)); });
  }
}
