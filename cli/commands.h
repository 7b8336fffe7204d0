// The function behind each command. Each returns the exit status, and throws an InputError for bad input.
#pragma once

#include "cli/console.h"
#include "cli/invocation.h"

namespace podsim {

// In sweep_commands.cpp.
int run_command(const Invocation& invocation, Console& console);
int replay_command(const Invocation& invocation, Console& console);
int train_command(const Invocation& invocation, Console& console);
int scale_command(const Invocation& invocation, Console& console);
int topology_command(const Invocation& invocation, Console& console);
int show_command(const Invocation& invocation, Console& console);

// In files of their own.
int systems_command(const Invocation& invocation, Console& console);
int calibrate_command(const Invocation& invocation, Console& console);
int ocs_operate_command(const Invocation& invocation, Console& console);

// In ocs_commands.cpp.
int ocs_plan_command(const Invocation& invocation, Console& console);
int ocs_search_command(const Invocation& invocation, Console& console);
int ocs_schedule_command(const Invocation& invocation, Console& console);
int ocs_goodput_command(const Invocation& invocation, Console& console);

}  // namespace podsim
