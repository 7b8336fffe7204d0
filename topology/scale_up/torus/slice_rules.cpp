#include "topology/scale_up/torus/slice_rules.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim {
namespace {

constexpr std::string_view twist_rule = "k x k x 2k or k x 2k x 2k with every axis wrapping, such as 4x4x8 or 4x8x8";

std::uint32_t most_chips(const ScaleUp& domain) { return domain.chips == 0 ? limits::ranks : domain.chips; }

Shape without_trailing_ones(Shape shape) {
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  return shape;
}

bool is_whole_cubes(const SliceRules& rules, const Shape& shape) {
  return rules.cube && std::ranges::equal(shape, *rules.cube, [](auto side, auto edge) { return side % edge == 0; });
}

bool is_legal(const ScaleUp& domain, const Shape& shape) {
  const SliceRules& rules = domain.slices;
  const Shape bare = without_trailing_ones(shape);
  if (chips_in(shape) > most_chips(domain) || (rules.axes != 0 && bare.size() > rules.axes)) return false;
  if (!rules.cube && rules.shapes.empty()) return true;
  return is_whole_cubes(rules, shape) || std::ranges::any_of(rules.shapes, [&](const Shape& listed) {
           // A part of a cube may lie along any of its axes.
           return without_trailing_ones(listed) == bare || (rules.cube && std::ranges::is_permutation(listed, shape));
         });
}

Lattice::Wraps wrapping_axes(const SliceRules& rules, const Shape& shape) {
  Lattice::Wraps wraps{};
  if (rules.cube && !is_whole_cubes(rules, shape)) return wraps;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    wraps.at(axis) = shape[axis] >= rules.wrap_from && (axis >= rules.wrap.size() || rules.wrap[axis]);
  }
  return wraps;
}

/// Returns every way to write `product` as `count` factors, smallest first.
std::vector<Shape> factorisations(std::uint32_t product, std::size_t count) {
  std::vector<Shape> found{{product}};
  for (std::size_t factors = 1; factors < count; ++factors) {
    std::vector<Shape> longer;
    for (const Shape& start : found) {
      const std::uint32_t rest = start.back();
      for (std::uint32_t factor = factors == 1 ? 1 : start[factors - 2]; factor <= rest / factor; ++factor) {
        if (rest % factor != 0) continue;
        longer.push_back(start);
        longer.back().back() = factor;
        longer.back().push_back(rest / factor);
      }
    }
    found = std::move(longer);
  }
  return found;
}

std::string describe_legal_shapes(const ScaleUp& domain) {
  const SliceRules& rules = domain.slices;
  std::vector<std::string> choices;
  for (const Shape& shape : rules.shapes) {
    if (is_legal(domain, shape)) choices.push_back(format_shape(shape));
  }
  const std::string limit = format_count(most_chips(domain));
  if (rules.cube) choices.push_back(fmt::format("whole {} cubes up to {} chips", format_shape(*rules.cube), limit));
  if (choices.empty()) return fmt::format("up to {} axes and {} chips", rules.axes == 0 ? max_axes : rules.axes, limit);
  return list_choices(choices);
}

std::optional<Shape> best_shape(const ScaleUp& domain, std::uint32_t chips, bool twist) {
  for (Shape& shape : legal_shapes(domain, chips)) {
    if (!twist || can_twist(domain, shape)) return std::move(shape);
  }
  return std::nullopt;
}

/// Describes the nearest smaller and larger chip counts that have a shape.
std::vector<std::string> nearest_counts(const ScaleUp& domain, std::uint32_t chips, bool twist) {
  std::vector<std::uint32_t> candidates;
  if (twist) {
    for (std::uint32_t k = 3; 2 * k * k * k <= most_chips(domain); ++k) {
      candidates.insert(candidates.end(), {2 * k * k * k, 4 * k * k * k});
    }
  } else {
    for (const Shape& shape : domain.slices.shapes) candidates.push_back(chips_in(shape));
    if (const auto& cube = domain.slices.cube) {
      const std::uint32_t below = chips - chips % chips_in(*cube);
      candidates.insert(candidates.end(), {below, below + chips_in(*cube)});
    }
  }
  std::erase_if(candidates, [&](std::uint32_t count) { return count == 0 || !best_shape(domain, count, twist); });
  std::ranges::sort(candidates);

  std::vector<std::string> nearest;
  const auto describe = [&](std::uint32_t count) {
    nearest.push_back(fmt::format("{} ({})", count, format_shape(best_shape(domain, count, twist).value_or(Shape{}))));
  };
  const auto above = std::ranges::upper_bound(candidates, chips);
  if (above != candidates.begin()) describe(*(above - 1));
  if (above != candidates.end()) describe(*above);
  return nearest;
}

}  // namespace

std::vector<Shape> legal_shapes(const ScaleUp& domain, std::uint32_t chips) {
  const SliceRules& rules = domain.slices;
  std::vector<Shape> shapes = rules.shapes;
  if (rules.cube && chips % chips_in(*rules.cube) == 0) {
    for (Shape shape : factorisations(chips / chips_in(*rules.cube), rules.cube->size())) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= (*rules.cube)[axis];
      if (std::ranges::find(shapes, shape) == shapes.end()) shapes.push_back(shape);
    }
  }
  if (!rules.cube && rules.shapes.empty()) shapes = factorisations(chips, rules.axes == 0 ? 3 : rules.axes);
  std::erase_if(shapes, [&](const Shape& shape) { return chips_in(shape) != chips || !is_legal(domain, shape); });
  std::ranges::stable_sort(shapes, {}, [](const Shape& shape) {
    return std::pair(std::reduce(shape.begin(), shape.end()), std::ranges::max(shape));
  });
  return shapes;
}

std::vector<std::uint32_t> slice_sizes(const ScaleUp& domain, std::uint32_t ranks, bool twist) {
  std::vector<std::uint32_t> sizes;
  for (std::uint32_t chips = std::min(ranks, most_chips(domain)); chips > 0; --chips) {
    if (ranks % chips == 0 && best_shape(domain, chips, twist)) sizes.push_back(chips);
  }
  return sizes;
}

bool can_twist(const ScaleUp& domain, const Shape& shape) {
  return has_twist(shape) && std::ranges::min(shape) > 2 &&
         std::ranges::count(wrapping_axes(domain.slices, shape), true) == 3;
}

Lattice make_slice(const ScaleUp& domain, const Shape& shape, bool twist) {
  if (!is_legal(domain, shape)) {
    throw InputError("this system cannot form {}; it allows {}", format_shape(shape), describe_legal_shapes(domain));
  }
  if (twist && !can_twist(domain, shape)) {
    throw InputError("{} cannot be twisted; a twist needs {}", format_shape(shape), twist_rule);
  }
  return {shape, wrapping_axes(domain.slices, shape), twist};
}

Shape most_cubic_shape(const ScaleUp& domain, std::uint32_t chips, bool twist) {
  if (auto shape = best_shape(domain, chips, twist)) return std::move(*shape);
  const auto nearest = nearest_counts(domain, chips, twist);
  const std::string rule = twist ? fmt::format("a twist needs {}", twist_rule)
                                 : fmt::format("this system allows {}", describe_legal_shapes(domain));
  throw InputError("{} chips make no legal {}shape; {}{}", chips, twist ? "twisted " : "",
                   nearest.empty() ? "" : fmt::format("try {}, since ", list_choices(nearest)), rule);
}

}  // namespace podsim
