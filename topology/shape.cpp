#include "topology/shape.h"

#include <functional>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {

Shape parse_shape(std::string_view text) {
  const std::string lower = lower_case(text);
  const auto sides = split(lower, lower.find("×") == std::string::npos ? "x" : "×");
  Shape shape;
  std::uint64_t chips = 1;
  for (const std::string_view side : sides) {
    if (sides.size() > max_axes || side.find_first_not_of("0123456789") != std::string_view::npos ||
        side.find_first_not_of('0') == std::string_view::npos) {
      throw InputError("{} is not a shape; write 1 to {} sides of at least 1, such as 4x4x8", quote(text), max_axes);
    }
    const std::uint64_t length = parse_count(side);
    if (length > limits::ranks / chips) {
      throw InputError("{} is past the limit of {} ranks", quote(text), format_count(limits::ranks));
    }
    chips *= length;
    shape.push_back(static_cast<std::uint32_t>(length));
  }
  return shape;
}

std::string format_shape(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::uint32_t chips_in(const Shape& shape) { return std::reduce(shape.begin(), shape.end(), 1U, std::multiplies()); }

}  // namespace podsim
