#pragma once

#include <string_view>

#include <nlohmann/json.hpp>

namespace podsim {

/// Throws an InputError if it is not JSON, is nested past the limit, or gives a key twice. Comments are allowed.
nlohmann::json parse_json(std::string_view text);

}  // namespace podsim
