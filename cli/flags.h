// A command's flags. Most set a key, and take their name and help from the key's entry.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "settings/key.h"

namespace podsim {

/// Where a flag's value goes.
enum class FlagUse : std::uint8_t {
  key,       // sets `Flag::key`
  override,  // KEY=VALUE, for any key of a system
  option,    // goes to Invocation::options
  repeated,  // the same, any number of times
};

struct Flag {
  std::string names;            // as CLI11 takes them, with the long one last: "-o,--output"
  std::string_view value_name;  // what the help calls the value; empty if the flag takes none
  std::string help;
  FlagUse use = FlagUse::option;
  const Key* key = nullptr;
};

using Flags = std::vector<Flag>;

Flags operator+(Flags first, const Flags& second);

/// Returns the flags of these keys, in order.
Flags key_flags(const Names& keys);

/// Returns a key's flag with other help, for a command in which the key means something more particular.
Flag key_flag(std::string_view key, std::string help, std::string_view value_name = "");

/// Returns the flags of the keys that the kinds of workload declare for `command`.
Flags workload_flags(std::string_view command);

}  // namespace podsim
