// Reads the values of podsim's own JSON files. Each function throws an InputError that names the entry.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim {

/// A value of a JSON file, with its path for messages, such as "slices[2].shape".
class JsonValue {
 public:
  JsonValue(const nlohmann::json& json, std::string path) : json_(json), path_(std::move(path)) {}

  void allow_only(const Names& keys) const {
    expect(json_.is_object(), "an object");
    std::set<std::size_t> seen;
    for (const auto& item : json_.items()) {
      if (!seen.insert(at_place(place(), [&] { return require_name(item.key(), keys, "key"); })).second) {
        throw InputError("{}: has the key {} twice", place(), quote(item.key()));
      }
    }
  }

  std::optional<JsonValue> find(std::string_view key) const {
    expect(json_.is_object(), "an object");
    for (const auto& item : json_.items()) {
      if (find_name(item.key(), {key})) {
        return JsonValue(item.value(), fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
      }
    }
    return std::nullopt;
  }

  JsonValue operator[](std::string_view key) const {
    if (auto found = find(key)) return *found;
    throw InputError("{}: lacks the key '{}'", place(), key);
  }

  std::vector<JsonValue> elements() const {
    expect(json_.is_array(), "a list");
    std::vector<JsonValue> values;
    for (const nlohmann::json& element : json_)
      values.emplace_back(element, fmt::format("{}[{}]", path_, values.size()));
    return values;
  }

  std::uint32_t count() const {
    expect(json_.is_number_unsigned() && json_.get<std::uint64_t>() <= limits::ranks,
           "a whole number from 0 to 2,097,152");
    return json_.get<std::uint32_t>();
  }

  std::vector<std::uint32_t> counts() const {
    std::vector<std::uint32_t> numbers;
    for (const JsonValue& element : elements()) numbers.push_back(element.count());
    return numbers;
  }

  double amount() const {
    expect(json_.is_number() && json_.get<double>() >= 0, "a number of at least 0");
    return json_.get<double>();
  }

  std::string text() const {
    expect(json_.is_string(), "text in quotes");
    return json_.get<std::string>();
  }

  bool flag() const {
    expect(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  /// Checks the key `format_version`.
  void require_version(std::uint32_t known) const {
    if (const std::uint32_t version = (*this)["format_version"].count(); version != known) {
      throw InputError("format_version is {}, but this podsim reads {}{}", version, known,
                       version > known ? "; upgrade podsim" : "");
    }
  }

  std::string place() const { return path_.empty() ? "the top level" : path_; }

 private:
  void expect(bool holds, std::string_view what) const {
    if (!holds) throw InputError("{}: {} is not {}", place(), quote(json_.dump()), what);
  }

  const nlohmann::json& json_;
  std::string path_;
};

}  // namespace podsim
