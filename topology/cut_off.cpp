#include "topology/cut_off.h"

#include <algorithm>

#include "core/error.h"
#include "topology/graph_search.h"

namespace podsim {

void report_cut_off(const Fabric& fabric, Tier tier, Chip chip) {
  const std::vector<Node> components = connected_components(
      fabric, [&](LinkId link) { return fabric.kind_of(link).tier == tier && fabric.capacity(link) > 0; });
  const std::uint32_t span = tier == Tier::scale_up ? fabric.blueprint().domain_chips : fabric.chips();
  const auto& layout = fabric.blueprint().scale_out;
  const std::uint32_t stride = tier == Tier::scale_out && layout ? layout->networks : 1;
  const Chip first = chip - chip % span;
  std::vector<Chip> members;
  for (Chip member = first + chip % stride; member < std::min(first + span, fabric.chips()); member += stride)
    members.push_back(member);
  std::vector<std::uint32_t> sizes(fabric.chips());
  for (const Chip member : members) ++sizes[components[member]];
  const auto largest = static_cast<Node>(std::ranges::max_element(sizes) - sizes.begin());
  std::vector<Chip> cut_off;
  std::vector<Chip> connected;
  for (const Chip member : members) (components[member] == largest ? connected : cut_off).push_back(member);
  // A chip without the scale-out network still reaches its own domain, so name chips outside it if there are any.
  const auto is_near = [&](Chip other) { return fabric.tier_between(cut_off.front(), other) != tier; };
  if (!std::ranges::all_of(connected, is_near)) std::erase_if(connected, is_near);
  const auto describe = [](const std::vector<Chip>& chips, std::size_t most) {
    std::string text;
    for (std::size_t index = 0; index < std::min(chips.size(), most); ++index) {
      text += fmt::format("{}chip{}", index == 0 ? "" : index + 1 == chips.size() ? " and " : ", ", chips[index]);
    }
    return chips.size() <= most ? text : fmt::format("{} and {} more", text, format_count(chips.size() - most));
  };
  throw CutOff("dead {} links cut {} off from {}", tier == Tier::scale_up ? "scale-up" : "scale-out",
               describe(cut_off, 4), describe(connected, 1));
}

}  // namespace podsim
