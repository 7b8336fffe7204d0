// The table of commands: each one's name, help, flags and function.
#pragma once

#include <span>
#include <string_view>

#include "cli/console.h"
#include "cli/flags.h"
#include "cli/invocation.h"

namespace podsim {

struct Command {
  std::string_view name;     // two words for one of a family, such as "ocs plan"
  std::string_view summary;  // its line in `podsim --help`
  std::string_view operand;  // what the help calls the word after the command; empty if none, and "NAME..." if several
  std::string_view operand_help;
  Flags flags;
  std::string_view examples;                // the end of its help
  int (*run)(const Invocation&, Console&);  // returns the exit status; null for a family
};

/// A family comes before its commands.
std::span<const Command> commands();

}  // namespace podsim
