#include "workloads/training/model_config.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace podsim::training {

using nlohmann::json;

std::string shown(const json& value) { return quote(value.is_string() ? value.get<std::string>() : value.dump()); }

bool ModelConfig::states(const Names& names) const {
  return std::ranges::any_of(names, [&](std::string_view name) { return keys_.contains(std::string(name)); });
}

const json* ModelConfig::find(const Names& names) {
  const json& source = states(names) ? keys_ : defaults_;
  for (const std::string_view name : names) {
    const auto found = source.find(found_ = name);
    if (found != source.end() && !found->is_null()) return &(used_[found_] = *found);
  }
  return nullptr;
}

std::uint32_t ModelConfig::count(const Names& names, std::uint32_t most) {
  if (find(names) != nullptr) return count_or(names, 1, most);
  const auto null_key = std::ranges::find_if(names, [&](std::string_view name) { return states({name}); });
  throw InputError("{} is missing; a transformer's config.json needs it",
                   null_key == names.end() ? names.front() : *null_key);
}

std::uint32_t ModelConfig::count_or(const Names& names, std::uint32_t fallback, std::uint32_t most) {
  const json* value = find(names);
  if (value == nullptr) return fallback;
  if (!states(names)) return (used_[found_] = std::min(value->get<std::uint32_t>(), most)).get<std::uint32_t>();
  if (value->is_array() && !value->empty()) {
    if (std::count(value->begin(), value->end(), value->front()) != std::ssize(*value))
      throw InputError("{} differs from layer to layer, which is not modelled", found_);
    value = &value->front();
  }
  const double number = value->is_number() ? value->get<double>() : -1;
  const std::uint32_t least = fallback == 0 ? 0 : 1;
  if (number < least || number > most || number != std::floor(number))
    throw InputError("{} is {}; write a whole number from {} to {}, without quotes", found_, shown(*value), least,
                     most);
  return static_cast<std::uint32_t>(number);
}

bool ModelConfig::flag_or(const Names& names, bool fallback) {
  const json* value = find(names);
  if (value != nullptr && !value->is_boolean())
    throw InputError("{} is {}; write true or false", found_, shown(*value));
  return value == nullptr ? fallback : value->get<bool>();
}

std::optional<json> ModelConfig::list(const Names& names) {
  const json* value = find(names);
  if (value == nullptr) return std::nullopt;
  if (!value->is_array()) throw InputError("{} is {}; write a list", found_, shown(*value));
  return std::make_optional<json>(*value);
}

}  // namespace podsim::training
