// Each returns the exit status.
#pragma once

#include "cli/invocation.h"

namespace podsim {

int run_command(const Invocation& invocation);
int replay_command(const Invocation& invocation);
int train_command(const Invocation& invocation);
int scale_command(const Invocation& invocation);
int topology_command(const Invocation& invocation);
int systems_command(const Invocation& invocation);
int show_command(const Invocation& invocation);
int calibrate_command(const Invocation& invocation);

int ocs_plan_command(const Invocation& invocation);
int ocs_search_command(const Invocation& invocation);
int ocs_schedule_command(const Invocation& invocation);
int ocs_goodput_command(const Invocation& invocation);

}  // namespace podsim
