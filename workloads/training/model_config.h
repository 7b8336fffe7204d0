// The keys of a Hugging Face config.json, with their types checked and the defaults of its family behind them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "core/names.h"

namespace podsim::training {

/// Quotes a value for a message.
std::string shown(const nlohmann::json& value);

/// A quantity is asked for by the `Names` that different families give it. The file's first key among them holds, and
/// else the default. A key that is null has no value, and takes no default either.
class ModelConfig {
 public:
  static constexpr std::uint32_t most_width = 1U << 24;

  /// `keys` must outlive the object.
  ModelConfig(const nlohmann::json& keys, nlohmann::json defaults) : keys_(keys), defaults_(std::move(defaults)) {}

  /// Returns null if the quantity has no value.
  const nlohmann::json* find(const Names& names);

  /// Each throws an InputError that names the key if its value is of the wrong type or out of range. A count is at
  /// least 1, unless its fallback is 0. A default above `most` is cut down to it.
  std::uint32_t count(const Names& names, std::uint32_t most = most_width);
  std::uint32_t count_or(const Names& names, std::uint32_t fallback, std::uint32_t most = most_width);
  bool flag_or(const Names& names, bool fallback);
  std::optional<nlohmann::json> list(const Names& names);

  /// Returns whether the file itself has one of these keys.
  bool states(const Names& names) const;

  /// The file's keys, without defaults.
  const nlohmann::json& keys() const { return keys_; }

  /// The keys that were read and the defaults that were taken, which give the same model without any defaults.
  const nlohmann::json& used() const { return used_; }

 private:
  const nlohmann::json& keys_;
  nlohmann::json defaults_;
  nlohmann::json used_ = nlohmann::json::object();
  std::string found_;  // the key of the latest value found
};

}  // namespace podsim::training
