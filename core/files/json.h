// Parses JSON with the checks that every JSON input needs.
#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

namespace podsim {

/// Parses `text`, which may have comments. Throws an InputError if the text is not JSON, is nested past the limit, or
/// gives a key twice.
nlohmann::json parse_json(std::string_view text);

}  // namespace podsim
