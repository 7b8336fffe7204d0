// Integer division that rounds up.
#pragma once

#include <cstdint>

namespace podsim {

template <typename Unsigned>
constexpr Unsigned ceil_div(Unsigned dividend, Unsigned divisor) {
  return dividend / divisor + (dividend % divisor == 0 ? 0 : 1);
}

/// ceil(value * numerator / denominator), where the product may pass 64 bits.
constexpr std::uint64_t ceil_share(std::uint64_t value, std::uint64_t numerator, std::uint64_t denominator) {
  return static_cast<std::uint64_t>(ceil_div(static_cast<__uint128_t>(value) * numerator, __uint128_t{denominator}));
}

}  // namespace podsim
