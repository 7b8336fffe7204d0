// Turns the words of a command line into an Invocation, by the table of commands.
#pragma once

#include <optional>

#include "cli/invocation.h"

namespace podsim {

/// Returns nothing if it has printed the help or the version. Throws an InputError for a bad command line.
std::optional<Invocation> parse_command_line(int argc, const char* const* argv);

}  // namespace podsim
