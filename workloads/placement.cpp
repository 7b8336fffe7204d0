#include "workloads/placement.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/hash.h"
#include "core/names.h"
#include "core/quantity.h"
#include "settings/allocation.h"

namespace podsim {
namespace {

bool is_listed(const Point& point) { return point.text("placement").starts_with(listed_placement); }

Names listed_words(const Point& point) {
  return split(trim(point.text("placement").substr(listed_placement.size())), " ");
}

std::vector<Chip> listed_chips(const Point& point, const Blueprint& blueprint) {
  const Names words = listed_words(point);
  const std::uint32_t ranks = ranks_of(point, blueprint);
  if (words.size() != ranks) {
    throw InputError("lists {} chips for {} ranks; give one for each rank", words.size(), ranks);
  }
  const bool is_larger = has_larger_fabric(point);
  const bool limits_domains =
      is_larger && point.has("ranks_per_domain") && point.count("ranks_per_domain") < blueprint.domain_chips;
  if (point.has("nodes") || limits_domains)
    throw InputError("a file and {} both place the ranks; keep one",
                     point.origin(limits_domains ? "ranks_per_domain" : "nodes"));
  std::vector<Chip> chips;
  std::vector<bool> taken(blueprint.chips);
  for (const std::string_view word : words) {
    const std::uint64_t chip = parse_count(word);
    if (chip >= blueprint.chips || taken[chip]) {
      const bool suggests_size = chip >= blueprint.chips && !is_larger;
      throw InputError("rank {} is put on chip {}, which {}; use each of the chips 0 to {} {}once{}", chips.size(),
                       chip, chip >= blueprint.chips ? "does not exist" : "is taken", blueprint.chips - 1,
                       is_larger ? "at most " : "", suggests_size ? ", or give --fabric-chips" : "");
    }
    taken[chip] = true;
    chips.push_back(static_cast<Chip>(chip));
  }
  return chips;
}

template <typename Item>
void shuffle_by_seed(std::span<Item> items, std::uint64_t seed) {
  for (auto count = static_cast<std::uint32_t>(items.size()); count > 1; --count)
    std::swap(items[count - 1], items[hash(seed, count - 1) % count]);
}

/// Shuffles the domains, and keeps the order of the chips within each. Domains of which fewer chips are used go last,
/// so that runs of ranks stay lined up with the full ones.
std::vector<Chip> with_shuffled_domains(const std::vector<Chip>& chips, const Blueprint& blueprint,
                                        std::uint64_t seed) {
  std::vector<std::vector<Chip>> domains(blueprint.domains());
  for (const Chip chip : chips) domains[chip / blueprint.domain_chips].push_back(chip);
  shuffle_by_seed(std::span(domains), seed);
  std::ranges::stable_sort(domains, std::greater(), [](const std::vector<Chip>& domain) { return domain.size(); });
  std::vector<Chip> shuffled;
  for (const std::vector<Chip>& domain : domains) shuffled.insert(shuffled.end(), domain.begin(), domain.end());
  return shuffled;
}

}  // namespace

std::string_view placement_name(const Point& point) { return is_listed(point) ? "listed" : point.text("placement"); }

bool is_placed_by_user(const Point& point) { return !point.list("placement").empty() || has_larger_fabric(point); }

std::uint32_t ranks_of(const Point& point, const Blueprint& blueprint) {
  if (!has_larger_fabric(point)) return blueprint.chips;
  if (point.has("ranks")) return point.small_count("ranks");
  return static_cast<std::uint32_t>(is_listed(point) ? listed_words(point).size()
                                                     : allocated_chips(point, blueprint).size());
}

std::vector<Chip> read_placement(const Point& point, const Blueprint& blueprint) {
  const std::string_view text = point.text("placement");
  if (text == "packed" && !has_larger_fabric(point)) return {};
  if (is_listed(point)) return at_place(point.origin("placement"), [&] { return listed_chips(point, blueprint); });

  std::vector<Chip> chips = allocated_chips(point, blueprint);
  if (text == "random") {
    shuffle_by_seed(std::span(chips), point.count("seed"));
  } else if (text == "random-domains") {
    chips = with_shuffled_domains(chips, blueprint, point.count("seed"));
  } else if (text != "packed") {
    throw InputError("{}: {} is not packed, random or random-domains", point.origin("placement"), quote(text));
  }
  const std::uint32_t ranks = ranks_of(point, blueprint);
  if (ranks > chips.size()) {
    const std::string_view fabric = point.has("fabric_chips") ? "fabric_chips" : "slurm_topology";
    throw InputError("{} {}: {} gives only {} chips{}", point.origin("ranks"), ranks,
                     point.origin(point.has("nodes") ? "nodes" : fabric), chips.size(),
                     point.has("ranks_per_domain") ? " with " + point.origin("ranks_per_domain") : "");
  }
  chips.resize(ranks);
  if (text == "packed" && ranks == blueprint.chips && std::ranges::is_sorted(chips)) chips.clear();
  return chips;
}

}  // namespace podsim
