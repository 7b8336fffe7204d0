#include "workloads/training/axis_order.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "core/names.h"
#include "settings/allocation.h"

namespace podsim::training {
namespace {

constexpr std::string_view axis_letters = "xyzw";

AxisOrder natural_order(const Lattice& torus) {
  AxisOrder order(torus.shape().size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

AxisOrder given_axis_order(const Point& point, const Blueprint& blueprint) {
  const std::string place = point.origin("axis_order");
  if (!blueprint.torus) throw InputError("{}: {} is not a torus; leave this out", place, point.text("name"));
  if (point.text("placement") != "packed")
    throw InputError("{} and {} both place the ranks; keep one", place, point.origin("placement"));
  if (has_larger_fabric(point)) throw InputError("{}: needs a torus of just the ranks; leave this out", place);
  const std::string text = lower_case(point.text("axis_order"));
  const std::string_view letters = axis_letters.substr(0, blueprint.torus->shape().size());
  if (!std::ranges::is_permutation(text, letters)) {
    throw InputError("{}: {} is not an order of the axes of {}; write each letter of '{}' once", place,
                     quote(point.text("axis_order")), format_shape(blueprint.torus->shape()), letters);
  }
  AxisOrder order;
  for (const char letter : text) order.push_back(static_cast<int>(letters.find(letter)));
  return order;
}

}  // namespace

std::string format_axis_order(const AxisOrder& order) {
  std::string text;
  for (const int axis : order) text += axis_letters[axis];
  return text;
}

bool is_ring(const Lattice& torus, int axis) {
  return torus.wraps(axis) && (!torus.twisted() || torus.side(axis) != std::ranges::min(torus.shape()));
}

std::vector<AxisOrder> distinct_axis_orders(const Blueprint& blueprint) {
  if (!blueprint.torus || !blueprint.hardware.scale_up) return {};
  const Lattice& torus = *blueprint.torus;
  std::vector<double> rates = blueprint.hardware.scale_up->axis_rates;
  rates.resize(max_axes, 1);
  std::set<std::vector<std::tuple<std::uint32_t, bool, double>>> seen;
  std::vector<AxisOrder> orders;
  AxisOrder order = natural_order(torus);
  for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
    std::vector<std::tuple<std::uint32_t, bool, double>> axes;
    for (const int axis : order) {
      if (torus.side(axis) > 1) axes.emplace_back(torus.side(axis), torus.wraps(axis), rates[axis]);
    }
    if (seen.insert(std::move(axes)).second) orders.push_back(order);
  }
  return orders;
}

AxisOrder read_axis_order(const Point& point, const Blueprint& blueprint) {
  if (point.has("axis_order")) return given_axis_order(point, blueprint);
  if (!blueprint.torus || point.text("placement") != "packed" || has_larger_fabric(point)) return {};
  return natural_order(*blueprint.torus);
}

RunSettings with_axis_order(RunSettings settings, const Point& point, const Blueprint& blueprint) {
  const AxisOrder order = read_axis_order(point, blueprint);
  if (!blueprint.torus || std::ranges::is_sorted(order)) return settings;
  const Lattice& torus = *blueprint.torus;
  settings.placement.resize(blueprint.chips);
  for (std::uint32_t rank = 0; rank < blueprint.chips; ++rank) {
    Offset position{};
    std::uint32_t rest = rank;
    for (const int axis : order) {
      position.at(axis) = static_cast<std::int32_t>(rest % torus.side(axis));
      rest /= torus.side(axis);
    }
    settings.placement[rank] = rest * torus.chips() + torus.chip_at(position);
  }
  for (const auto& late : std::exchange(settings.late, {})) settings.late[settings.chip_of(late.first)] = late.second;
  return settings;
}

}  // namespace podsim::training
