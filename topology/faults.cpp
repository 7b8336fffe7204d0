#include "topology/faults.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {

ChipLink parse_fault(std::string_view text) {
  const std::string lower = lower_case(text);
  const auto parts = split(lower, ":");
  const auto ends = split(parts.size() == 3 ? parts[1] : "", "-");
  if (ends.size() != 2 || parts[0] != "link" || parts[2] != "down" || !ends[0].starts_with("chip") ||
      !ends[1].starts_with("chip")) {
    throw InputError(
        "{} is not a fault that podsim models; write a dead link of a torus, such as link:chip0-chip1:down",
        quote(text));
  }
  const auto chip = [](std::string_view name) {
    const std::uint64_t number = parse_count(name.substr(4));
    if (number >= limits::ranks) {
      throw InputError("{} is past the limit of {} ranks", quote(name), format_count(limits::ranks));
    }
    return static_cast<Chip>(number);
  };
  return {chip(ends[0]), chip(ends[1])};
}

std::string format_fault(const ChipLink& link) { return fmt::format("link:chip{}-chip{}:down", link.one, link.other); }

Direction direction_between(const Lattice& torus, const ChipLink& link) {
  if (link.one >= torus.chips()) {
    throw InputError("there is no chip{}; the last is chip{}", link.one, torus.chips() - 1);
  }
  std::vector<std::string> neighbours;
  for (Direction direction = 0; direction < directions; ++direction) {
    if (!torus.has_link(link.one, direction)) continue;
    if (torus.step(link.one, direction) == link.other) return direction;
    neighbours.push_back(fmt::format("chip{}", torus.step(link.one, direction)));
  }
  throw InputError("chip{} has no link to chip{}, only to {}", link.one, link.other, list_choices(neighbours));
}

}  // namespace podsim
