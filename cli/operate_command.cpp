// The command `podsim ocs operate`.
#include <filesystem>
#include <optional>

#include "cli/commands.h"
#include "studies/operation/operation_settings.h"
#include "studies/operation/operation_study.h"
#include "sweep/store/results_store.h"
#include "sweep/study_loader.h"

namespace podsim {

int ocs_operate_command(const Invocation& invocation, Console& console) {
  if (invocation.operand && lower_case(*invocation.operand).ends_with(".csv"))
    throw InputError("{} is not a study file; give a log as --jobs FILE.csv", quote(*invocation.operand));
  Study study = load_study(invocation.operand, invocation.settings);
  refuse_mix(study);
  refuse_phases(study);
  // A flag that says which jobs run replaces the study file's choice, of either kind.
  const bool has_log_flag = invocation.settings.contains("jobs");
  if (has_log_flag != invocation.settings.contains("ranks")) {
    for (Settings& system : study.systems) system.erase(has_log_flag ? "ranks" : "jobs");
  }
  const std::filesystem::path study_file = has_log_flag ? "" : invocation.operand.value_or("");
  operation::complete_settings(study.systems, study_file.parent_path());
  const Sweep sweep(std::move(study.systems));
  const Point point = sweep.point(0);

  // This command keeps no journal, so Ctrl-C must not advise --resume.
  const Settings no_output{{"output", {}}};
  const RunOptions options = console.start_work(point.with(no_output));
  std::optional<OutputFile> output;
  if (point.has("output")) {
    check_results_name(point.text("output"));
    output.emplace(point.text("output"), invocation.is_on("force"));
  }
  const operation::OperationStudy operated(sweep, options, output && !point.flag("no_detail"));
  console.print(operated.rows(), point);
  if (output) operated.store(*output);
  return 0;
}

}  // namespace podsim
