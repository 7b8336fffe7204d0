// What every fuzz target shares. A target defines `fuzz`, and fails by crashing, hanging or throwing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/error.h"

namespace podsim {

/// Feeds one input to the code under test.
void fuzz(std::string_view input);

/// Returns the result of `read`, or nothing if it throws an InputError. The error's message must be one line without
/// control characters.
template <typename Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    ensure(!message.empty() && std::ranges::none_of(message, [](unsigned char letter) { return letter < ' '; }),
           "a refusal is empty or has a control character");
    return std::nullopt;
  }
}

}  // namespace podsim

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's name, once in each executable
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  podsim::fuzz({data, size});
  return 0;
}
