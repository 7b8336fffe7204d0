// A point of a sweep: one value for each key, read as a number, a size, a time or text.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/units.h"
#include "settings/core_keys.h"
#include "settings/settings.h"

namespace podsim {

/// Settings with one value picked from each swept list. Values were checked when they were set, and an unset key reads
/// as its default. A point refers to the settings, and must not outlive them.
class Point {
 public:
  /// For each swept setting, the index of the value that is picked. Any other setting reads as its first value.
  using Picks = std::vector<std::pair<const Setting*, std::size_t>>;

  /// `keys` supplies the defaults, so a point that a workload reads needs `all_keys()`.
  explicit Point(const Settings& settings, const KeyTable& keys = core_keys(), Picks picks = {})
      : settings_(&settings), keys_(&keys), picks_(std::move(picks)) {}

  /// Returns this point with `changes` laid over it. The result refers to them too.
  Point with(const Settings& changes) const;

  /// Returns this point with the first value of every list picked.
  Point with_first_values() const;

  const KeyTable& keys() const { return *keys_; }

  /// Returns the key's setting, or null if the key is not set.
  const Setting* find(std::string_view key) const;

  /// Returns what was read from the file that the key names, or null if it holds something other than `Contents`.
  template <typename Contents>
  std::shared_ptr<const Contents> contents(std::string_view key) const {
    const Setting* setting = find(key);
    return setting == nullptr ? nullptr : std::dynamic_pointer_cast<const Contents>(setting->contents);
  }

  /// Whether the key is set or has a default.
  bool has(std::string_view key) const { return !text(key).empty(); }

  /// Returns where the key was set, for a message, or its name if it was not set.
  std::string origin(std::string_view key) const;

  /// Returns the key's value as it was written, or else its default, which may be empty.
  std::string_view text(std::string_view key) const;

  /// Returns all the values that the key was set to, whichever is picked.
  std::span<const std::string> list(std::string_view key) const;

  bool flag(std::string_view key) const { return text(key) == "true"; }
  double number(std::string_view key) const;
  Bytes bytes(std::string_view key) const;
  Bandwidth bandwidth(std::string_view key) const;
  Time time(std::string_view key) const;
  double duration_s(std::string_view key) const;

  /// Returns zero if the key has no value.
  std::uint64_t count(std::string_view key) const;

  /// The same as `count`, for a key whose range fits 32 bits.
  std::uint32_t small_count(std::string_view key) const { return static_cast<std::uint32_t>(count(key)); }

  /// Returns the value of a choice as an enumerator. The enumerators must be in the order of the key's choices.
  template <typename Enum>
  Enum choice(std::string_view key) const {
    return static_cast<Enum>(index_of_choice(key));
  }

 private:
  std::size_t index_of_choice(std::string_view key) const;

  const Settings* settings_;
  const KeyTable* keys_;
  Picks picks_;
  std::vector<const Settings*> changes_;  // laid over `settings_`, the topmost first
};

/// Returns a text that is equal for two points if they differ only in the keys that are `left_out`.
std::string series_of(const Point& point, const Names& left_out);

}  // namespace podsim
