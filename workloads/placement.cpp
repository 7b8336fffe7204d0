#include "workloads/placement.h"

#include <numeric>

#include "core/error.h"
#include "core/hash.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

std::vector<Chip> listed_chips(std::string_view list, std::uint32_t ranks) {
  const auto words = split(trim(list), " ");
  if (words.size() != ranks) {
    throw InputError("lists {} chips for {} ranks; give one for each rank", words.size(), ranks);
  }
  std::vector<Chip> chips;
  std::vector<bool> taken(ranks);
  for (const std::string_view word : words) {
    const std::uint64_t chip = parse_count(word);
    if (chip >= ranks || taken[chip]) {
      throw InputError("rank {} is put on chip {}, which {}; use each of the chips 0 to {} once", chips.size(), chip,
                       chip >= ranks ? "does not exist" : "is taken", ranks - 1);
    }
    taken[chip] = true;
    chips.push_back(static_cast<Chip>(chip));
  }
  return chips;
}

}  // namespace

std::string_view placement_name(const Point& point) {
  return point.text("placement").starts_with(listed_placement) ? "listed" : point.text("placement");
}

std::vector<Chip> read_placement(const Point& point, std::uint32_t ranks) {
  const std::string_view text = point.text("placement");
  if (text == "packed") return {};
  if (text != "random") {
    return at_place(point.origin("placement"), [&] {
      if (!text.starts_with(listed_placement)) throw InputError("{} is not packed or random", quote(text));
      return listed_chips(text.substr(listed_placement.size()), ranks);
    });
  }
  std::vector<Chip> chips(ranks);
  std::iota(chips.begin(), chips.end(), 0);
  const std::uint64_t seed = point.count("seed");
  for (std::uint32_t last = ranks - 1; last > 0; --last) std::swap(chips[last], chips[hash(seed, last) % (last + 1)]);
  return chips;
}

}  // namespace podsim
