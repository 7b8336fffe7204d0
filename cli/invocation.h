// A command line, taken apart.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/quantity.h"
#include "settings/settings.h"

namespace podsim {

class Communicator;

/// Thrown, before any row has run, by a command that has `Invocation::defers_mpi` and finds several points to share.
class SweepNeedsMpi : public std::exception {};

struct Invocation {
  std::string command;                 // "run" or "ocs plan"
  std::optional<std::string> operand;  // the file or name after the command
  std::vector<std::string> operands;   // all of them, for a command that takes several
  Settings settings;                   // from the flags that are keys, and from --set

  /// The values of the flags that are not keys, by name without dashes.
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  Communicator* communicator = nullptr;  // null unless mpirun or srun started several processes
  bool defers_mpi = false;  // there are several processes, but MPI is to start only if there is a sweep to share

  /// Returns the value of a flag that is not a key, or nothing if it is not given.
  std::optional<std::string> option(std::string_view name) const {
    const auto found = options.find(name);
    return found == options.end() ? std::nullopt : std::optional(found->second.front());
  }

  /// Returns each value of such a flag that may be given several times.
  std::vector<std::string> repeated(std::string_view name) const {
    const auto found = options.find(name);
    return found == options.end() ? std::vector<std::string>() : found->second;
  }

  /// Whether such a flag that takes no value, as --force, is on.
  bool is_on(std::string_view name) const {
    return at_place(fmt::format("--{}", name), [&] { return parse_flag(option(name).value_or("false")); });
  }
};

}  // namespace podsim
