#pragma once

#include <map>
#include <optional>
#include <string>

#include "settings/settings.h"

namespace podsim {

class Communicator;

/// A command line, taken apart.
struct Invocation {
  std::string command;
  std::optional<std::string> operand;  // the file or name after the command
  std::vector<std::string> operands;   // all of them, for a command that takes several
  Settings settings;                   // from flags that a study file could also hold, and from --set

  /// The other flags, by name without dashes.
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  Communicator* communicator = nullptr;  // under mpirun or srun

  std::optional<std::string> option(std::string_view name) const {
    const auto found = options.find(name);
    return found == options.end() ? std::nullopt : std::optional(found->second.front());
  }

  std::vector<std::string> repeated(std::string_view name) const {
    const auto found = options.find(name);
    return found == options.end() ? std::vector<std::string>() : found->second;
  }
};

}  // namespace podsim
