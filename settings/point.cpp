#include "settings/point.h"

#include <algorithm>

#include "core/quantity.h"

namespace podsim {

Point Point::with(const Settings& changes) const {
  Point changed = *this;
  changed.changes_.insert(changed.changes_.begin(), &changes);
  return changed;
}

Point Point::with_first_values() const {
  Point first = *this;
  first.picks_.clear();
  return first;
}

const Setting* Point::find(std::string_view key) const {
  for (const Settings* changes : changes_) {
    if (const auto found = changes->find(key); found != changes->end()) return &found->second;
  }
  const auto found = settings_->find(key);
  return found == settings_->end() ? nullptr : &found->second;
}

std::string Point::origin(std::string_view key) const {
  const Setting* setting = find(key);
  return setting == nullptr ? std::string(key) : setting->origin;
}

std::string_view Point::text(std::string_view key) const {
  const Setting* setting = find(key);
  if (setting == nullptr || setting->values.empty()) return keys_->at(key).fallback;
  for (const auto& pick : picks_) {
    if (pick.first == setting) return setting->values[pick.second];
  }
  return setting->values.front();
}

std::span<const std::string> Point::list(std::string_view key) const {
  const Setting* setting = find(key);
  if (setting == nullptr) return {};
  return setting->values;
}

double Point::number(std::string_view key) const { return parse_number(text(key)); }
Bytes Point::bytes(std::string_view key) const { return parse_bytes(text(key)); }
Bandwidth Point::bandwidth(std::string_view key) const { return parse_bandwidth(text(key)); }
Time Point::time(std::string_view key) const { return parse_time(text(key)); }
double Point::duration_s(std::string_view key) const { return parse_duration(text(key)); }
std::uint64_t Point::count(std::string_view key) const { return has(key) ? parse_count(text(key)) : 0; }

std::size_t Point::index_of_choice(std::string_view key) const {
  return require_name(text(key), choices_of(keys_->at(key)), key);
}

std::string series_of(const Point& point, const Names& left_out) {
  std::string series;
  for (const Key& key : point.keys()) {
    if (std::ranges::count(left_out, key.name) > 0) continue;
    series += point.text(key.name);
    series += '\n';
  }
  return series;
}

}  // namespace podsim
