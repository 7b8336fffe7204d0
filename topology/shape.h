// The shape of a torus, and its text form.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace podsim {

inline constexpr int max_axes = 4;

/// The sides of a torus. Chips are numbered with the first axis varying fastest.
using Shape = std::vector<std::uint32_t>;

/// Reads text such as "4x4x8". Throws an InputError if it is not a shape, or has too many chips.
Shape parse_shape(std::string_view text);
std::string format_shape(const Shape& shape);
std::uint32_t chips_in(const Shape& shape);

}  // namespace podsim
