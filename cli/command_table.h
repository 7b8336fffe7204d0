// Each command's flags, help and function.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cli/invocation.h"

namespace podsim {

enum class FlagUse : std::uint8_t {
  setting,   // sets the key of the same name
  listed,    // the same, and each use adds to its list
  override,  // KEY=VALUE, for any key of a system
  option,    // goes to Invocation::options
  repeated,  // the same, any number of times
};

struct Flag {
  std::string_view names;  // as CLI11 takes them, with the long one last
  std::string_view value;  // what the help calls it; empty if the flag takes none
  std::string_view help;
  FlagUse use = FlagUse::setting;
};

struct Command {
  std::string_view name;  // two words for one of a family, such as "ocs plan"

  std::string_view summary;
  std::string_view operand;  // what the help calls it; empty if there is none, and ending in "..." if several
  std::string_view operand_help;
  std::vector<Flag> flags;
  std::string_view examples;
  int (*run)(const Invocation&);  // returns the exit status; null for a family
};

std::span<const Command> commands();

}  // namespace podsim
