#include "cli/pod_map.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/terminal_table.h"
#include "core/names.h"

namespace podsim {
namespace {

/// Returns the slice of `state` that has the name of `slice`, or null.
const Slice* same_slice(const PodState& state, const Slice& slice) {
  const auto found = std::ranges::find(state.slices, slice.name, &Slice::name);
  return found == state.slices.end() ? nullptr : &*found;
}

/// Returns each slice's label on the map: its name if all names are short, and otherwise a number from 1.
std::vector<std::string> labels_of(const PodState& state) {
  const bool short_names = std::ranges::all_of(state.slices, [](const Slice& slice) {
    return slice.name.size() <= 3 &&
           std::ranges::all_of(slice.name, [](unsigned char letter) { return std::isalnum(letter) != 0; });
  });
  std::vector<std::string> labels;
  labels.reserve(state.slices.size());
  for (const Slice& slice : state.slices)
    labels.push_back(short_names ? slice.name : std::to_string(labels.size() + 1));
  return labels;
}

/// Formats numbers as ranges: "0-3, 9".
std::string format_ranges(const std::set<std::uint32_t>& numbers) {
  std::vector<std::string> ranges;
  for (const std::uint32_t first : numbers) {
    if (first > 0 && numbers.contains(first - 1)) continue;
    std::uint32_t last = first;
    while (numbers.contains(last + 1)) ++last;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

/// Returns the cubes that `one` has and `other` lacks.
std::set<Cube> only_in(const Slice& one, const Slice& other) {
  std::set<Cube> cubes(one.cubes.begin(), one.cubes.end());
  for (const Cube cube : other.cubes) cubes.erase(cube);
  return cubes;
}

std::string describe_change(const Slice* old, const Slice& slice, std::size_t moved) {
  if (old == nullptr) return "new";
  std::vector<std::string> changes;
  if (old->shape != slice.shape) changes.push_back("was " + format_slice_shape(old->shape));
  if (const auto left = only_in(*old, slice); !left.empty()) changes.push_back("left cube " + format_ranges(left));
  if (const auto taken = only_in(slice, *old); !taken.empty()) changes.push_back("took cube " + format_ranges(taken));
  if (changes.empty() && moved > 0) return "missing circuits restored";
  return fmt::format("{}", fmt::join(changes, "; "));
}

void write_cubes(std::ostream& out, const CubePod& pod, const PodState& before, const PodState& after,
                 const std::vector<std::string>& labels) {
  std::vector<std::string> cells(pod.cubes(), ".");
  for (const Cube cube : after.down.cubes) cells[cube] = "#";
  for (std::size_t index = 0; index < after.slices.size(); ++index) {
    const Slice& slice = after.slices[index];
    for (const Cube cube : slice.cubes) cells[cube] = labels[index];
    if (const Slice* old = same_slice(before, slice)) {
      for (const Cube cube : only_in(slice, *old)) cells[cube] += '*';
    }
  }
  constexpr Cube per_line = 16;
  out << "cubes  (. free, # down, * newly taken)\n";
  for (Cube first = 0; first < pod.cubes(); first += per_line) {
    const auto line = std::span(cells).subspan(first, std::min(per_line, pod.cubes() - first));
    out << fmt::format("{:>5}  {}\n", first, trim(fmt::format("{:<3}", fmt::join(line, " "))));
  }
}

}  // namespace

void write_pod_map(std::ostream& out, const CubePod& pod, const PodState& before, const PodState& after) {
  const std::vector<std::string> labels = labels_of(after);
  write_cubes(out, pod, before, after, labels);

  Table slices;
  const auto add = [&](const Slice& slice, const std::string& label, std::size_t moved, const std::string& change) {
    slices.add_row(
        {{"slice", label.empty() || label == slice.name ? slice.name : fmt::format("{} ({})", slice.name, label)},
         {"shape", format_slice_shape(slice.shape)},
         {"cubes", static_cast<std::int64_t>(slice.cubes.size()), "1"},
         {"moved_circuits", static_cast<std::int64_t>(moved), "1"},
         {"change", change}});
  };
  for (std::size_t index = 0; index < after.slices.size(); ++index) {
    const Slice& slice = after.slices[index];
    const std::size_t moved = moved_in(slice, before, after);
    add(slice, labels[index], moved, describe_change(same_slice(before, slice), slice, moved));
  }
  for (const Slice& slice : before.slices) {
    if (same_slice(after, slice) == nullptr) add(slice, "", 0, "released");
  }
  if (slices.rows() > 0) out << '\n';
  write_terminal_table(out, slices);
  if (!after.down.switches.empty()) out << "\noptical switches down: " << format_ranges(after.down.switches) << '\n';
  out << '\n';
}

}  // namespace podsim
