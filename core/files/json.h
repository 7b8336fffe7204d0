// Parses JSON with the checks that every JSON input needs.
#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace podsim {

/// Returns `text` with null in place of NaN and Infinity, which Python writes although JSON has no such values.
std::string without_python_constants(std::string_view text);

/// Parses `text`, which may have comments and Python's constants. Throws an InputError if the text is not JSON, is
/// nested past the limit, or gives a key twice.
nlohmann::json parse_json(std::string_view text);

}  // namespace podsim
