// A key is a name that a file or a flag can set. Its one entry gives its type, default, range and help, and says when
// it applies. Parsing, flags, `--help`, warnings and stored scenarios all work from those entries.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/names.h"

namespace podsim {

enum class ValueType : std::uint8_t {
  text,
  choice,  // one of the key's `choices`
  flag,    // true or false
  count,   // a whole number
  number,
  size,
  rate,
  time,
  duration,  // a time of up to years, in seconds, which no engine sees
  shape,     // the sides of a torus, such as 4x4x8
  fault,     // see topology/fault.h
  tables,    // a study file's [[NAME]] tables, which run together and give a row each
};

/// What a list of values means for a key.
enum class Arity : std::uint8_t {
  sweeps,  // each value gives a row
  single,  // a list is refused
  list,    // the list is the value
};

/// What a key describes, which decides where it may be written.
enum class Scope : std::uint8_t {
  system,   // the hardware and its library; only these keys belong in a system file
  extent,   // the size of the fabric, and its faults
  row,      // what runs on the fabric
  command,  // the whole command, such as its output
  entry,    // one table of a list, such as a [[job]]
};

/// A condition without which a key of the scale-out network changes nothing. applicability.cpp tests each.
enum class Need : std::uint8_t {
  nothing,
  rails,           // scale_out.wiring is "rails"
  hashing,         // packets are not sprayed
  several_leaves,  // the ranks do not fit one switch
  third_tier,      // the ranks do not fit one pod
  packet_engine,   // some row runs on the packet engine
  roce_transport,  // scale_out.transport is "roce", which dcqcn, pfc, shared_buffer and credits need too
  ultra_ethernet,  // scale_out.transport is "ultra-ethernet"
  dcqcn,           // scale_out.congestion_control is "dcqcn"
  pfc,             // scale_out.flow_control is "pfc"

  dynamic_xoff,   // scale_out.pause_at is not given
  shared_buffer,  // flow control is not by credits
  credits,        // flow control is by credits

};

/// The value of `Key::generator` for a key that every generator reads, but each in its own sense.
inline constexpr std::string_view each_generator = "*";

struct Key {
  std::string_view name;
  ValueType type = ValueType::text;
  std::string_view fallback;  // the default, as a user would write it; empty if there is none
  std::string_view least;     // the range, written likewise; empty for no limit
  std::string_view most;
  Arity arity = Arity::sweeps;
  Scope scope = Scope::row;

  /// The values of a choice, or the keys that each of a list of tables may have, separated by spaces.
  std::string_view choices;
  Names (*registered_choices)() = nullptr;  // further values, which a registry supplies
  bool takes_prefix = false;                // a number may end in K, M, B or T: 300B is 300 billion
  bool commas_separate = false;             // a text is a list where it has commas, as values of other types are

  /// While the key named here is set, podsim chooses this key's value instead of taking the default.
  std::string_view chosen_with;

  /// For a key of [scale_up] or [scale_out], the generator that reads it. Empty if the key means the same for all.
  std::string_view generator;
  bool on_graphs = false;       // the key also applies to a network that is imported as a graph
  std::array<Need, 3> needs{};  // the first that is not met is the reason in the warning
  bool warns_in_files = false;  // warn also if a file, rather than --set, changes the key to no effect

  std::string_view value_name;  // what `--help` calls the value, such as "N"; empty if the type is `flag`
  std::string_view help;        // for `--help`, which adds the choices and the default; empty if only files set the key
  std::string_view flag;        // the key's spellings on the command line, if they are not just --NAME
};

/// The key's `choices`, followed by the registered ones.
Names choices_of(const Key& key);

/// Keys in sweep order: an earlier key varies more slowly from row to row.
class KeyTable {
 public:
  explicit KeyTable(std::vector<Key> keys);
  KeyTable(const KeyTable&) = delete;
  KeyTable& operator=(const KeyTable&) = delete;

  auto begin() const { return keys_.begin(); }
  auto end() const { return keys_.end(); }

  /// Returns the key of exactly this name, or null.
  const Key* find(std::string_view name) const;

  /// Returns the key of exactly this name, which must exist.
  const Key& at(std::string_view name) const;

  /// Returns the key that a user means by `name`, in any letter case. Throws an InputError with the nearest match.
  const Key& require(std::string_view name) const;

 private:
  std::vector<Key> keys_;
  std::unordered_map<std::string_view, const Key*> by_name_;
};

}  // namespace podsim
