// Serves Catch2 2 and 3 alike.
#pragma once

#include <cmath>
#include <string>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "core/error.h"

namespace podsim::test {

/// Within a share of the expected value.
inline auto near(double expected, double tolerance = 1e-9) {
  return Catch::Matchers::WithinAbs(expected, tolerance * std::abs(expected));
}

inline auto says(const std::string& part) {
#if __has_include(<catch2/catch_all.hpp>)
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

/// The message of the InputError that `action` throws.
template <typename Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace podsim::test
