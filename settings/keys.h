// Every key that a file or a flag can set, with its type, range and default. docs/usage.md and docs/systems.md
// describe them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/names.h"
#include "settings/settings.h"

namespace podsim {

enum class ValueType : std::uint8_t { text, choice, flag, count, number, size, rate, time, shape, fault };

enum class Arity : std::uint8_t {
  sweeps,  // a list gives a row for each value
  single,
  list,  // the list is the value
};

enum class Scope : std::uint8_t {
  system,   // belongs in a system file
  extent,   // sizes the fabric
  row,      // what runs on the fabric
  command,  // holds for a whole command
  entry,    // only in a study file's [[mix]], [[phase]] or [[job]]
};

struct Key {
  std::string_view name;
  Scope scope;
  ValueType type;
  std::string_view fallback;  // the default as a user would write it; empty if there is none
  std::string_view least;
  std::string_view most;
  Arity arity = Arity::sweeps;
  Names choices;
  Names kinds;  // of domain that it applies to; empty if it means the same for all
};

/// In sweep order: an earlier key varies more slowly.
std::span<const Key> keys();

/// The key of exactly this name, which must exist.
const Key& key_named(std::string_view name);

/// The key that a user means, or an InputError with the nearest match.
const Key& find_key(std::string_view name);

/// Lays `changes` over `base`. A change of scale_up.kind drops what only made sense for the old kind.
void extend(Settings& base, const Settings& changes);

}  // namespace podsim
