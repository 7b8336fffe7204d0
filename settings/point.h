#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/units.h"
#include "settings/settings.h"

namespace podsim {

/// Settings with one value picked from each swept list. Values were checked when they were set, and an unset key reads
/// as its default. It refers to the settings, and must not outlive them.
class Point {
 public:
  using Picks = std::vector<std::pair<const Setting*, std::size_t>>;

  explicit Point(const Settings& settings, Picks picks = {}) : settings_(&settings), picks_(std::move(picks)) {}

  /// With these laid over it. It refers to them too.
  Point with(const Settings& changes) const;

  const Setting* find(std::string_view key) const;

  /// What has been read for a key, or null.
  template <typename Contents>
  const Contents* contents(std::string_view key) const {
    const Setting* setting = find(key);
    const auto* held =
        setting == nullptr ? nullptr : std::any_cast<std::shared_ptr<const Contents>>(&setting->contents);
    return held == nullptr ? nullptr : held->get();
  }

  /// Whether it is set or has a default.
  bool has(std::string_view key) const { return !text(key).empty(); }

  /// Where it was set, or its name if it was not.
  std::string origin(std::string_view key) const;

  std::string_view text(std::string_view key) const;
  std::span<const std::string> list(std::string_view key) const;
  bool flag(std::string_view key) const { return text(key) == "true"; }
  double number(std::string_view key) const;
  Bytes bytes(std::string_view key) const;
  Bandwidth bandwidth(std::string_view key) const;
  Time time(std::string_view key) const;

  /// Zero if it has no value.
  std::uint64_t count(std::string_view key) const;

  /// For keys whose range fits.
  std::uint32_t small_count(std::string_view key) const { return static_cast<std::uint32_t>(count(key)); }

 private:
  const Settings* settings_;
  Picks picks_;
  std::vector<const Settings*> changes_;  // the topmost first
};

}  // namespace podsim
