#include "studies/operation/slice_allocator.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace podsim::operation {

SliceAllocator::SliceAllocator(const CubePod& pod, CubeWiring wiring, const std::vector<SliceShape>& shapes)
    : pod_(pod),
      wiring_(wiring),
      is_down_(pod.cubes()),
      tenants_(pod.cubes()),
      used_chips_(pod.cubes()),
      free_cubes_(pod.cubes()) {
  problem_.wired.assign(pod.cubes(), std::vector(pod.switches() / pod.face_positions(), no_cube));
  for (const SliceShape& shape : shapes)
    block_sizes_.insert(std::max(1U, chips_in(shape.shape) / pod.chips_per_cube()));
}

bool SliceAllocator::has_room(std::uint32_t chips) const {
  const std::uint32_t cubes = chips / pod_.chips_per_cube();
  if (cubes == 0) return free_cubes_ > 0 || find_spot(chips).has_value();
  return cubes <= free_cubes_ && (wiring_ == CubeWiring::optical || !free_blocks(cubes).empty());
}

std::uint64_t SliceAllocator::place(JobId job, const SliceShape& shape) {
  Slice& slice = slices_[job];
  slice.shape = shape;
  const std::uint32_t chips = chips_in(shape.shape);
  if (chips < pod_.chips_per_cube()) {
    Spot spot = find_spot(chips).value();
    if (wiring_ == CubeWiring::fixed && is_free(spot.cube)) spot.cube = best_block(1);
    slice.cubes = {spot.cube};
    occupy(spot.cube, {job, spot.first_chip, chips});
    return 0;
  }
  std::uint64_t moved = 0;
  if (wiring_ == CubeWiring::optical) {
    moved = plan(slice);
  } else {
    slice.cubes.resize(chips / pod_.chips_per_cube());
    std::iota(slice.cubes.begin(), slice.cubes.end(), best_block(chips / pod_.chips_per_cube()));
  }
  for (const Cube cube : slice.cubes) occupy(cube, {job, 0, pod_.chips_per_cube()});
  return moved;
}

std::optional<std::uint64_t> SliceAllocator::heal(JobId job) {
  Slice& slice = slices_.at(job);
  if (wiring_ == CubeWiring::fixed || free_cubes_ == 0 || chips_in(slice.shape.shape) < pod_.chips_per_cube())
    return std::nullopt;
  const std::vector<Cube> before = slice.cubes;
  const std::uint64_t moved = plan(slice);
  for (const Cube cube : before) {
    vacate(cube, job);
    if (is_down_[cube]) std::ranges::fill(problem_.wired[cube], no_cube);
  }
  for (const Cube cube : slice.cubes) occupy(cube, {job, 0, pod_.chips_per_cube()});
  return moved;
}

void SliceAllocator::release(JobId job) {
  for (const Cube cube : slices_.at(job).cubes) {
    vacate(cube, job);
    std::ranges::fill(problem_.wired[cube], no_cube);
  }
  slices_.erase(job);
}

void SliceAllocator::set_down(Cube cube, bool is_down) {
  if (is_free(cube)) --free_cubes_;
  is_down_[cube] = is_down;
  if (is_free(cube)) ++free_cubes_;
}

std::optional<SliceAllocator::Spot> SliceAllocator::find_spot(std::uint32_t chips) const {
  std::optional<Spot> in_free_cube;
  for (Cube cube = 0; cube < tenants_.size(); ++cube) {
    if (is_down_[cube] || used_chips_[cube] + chips > pod_.chips_per_cube()) continue;
    if (tenants_[cube].empty()) {
      if (!in_free_cube) in_free_cube = {cube, 0};
      continue;
    }
    std::uint32_t first = 0;
    for (const Tenant& tenant : tenants_[cube]) {
      if (first + chips <= tenant.first_chip) break;
      first = (tenant.first_chip + tenant.chips + chips - 1) / chips * chips;
    }
    if (first + chips <= pod_.chips_per_cube()) return Spot{cube, first};
  }
  return in_free_cube;
}

std::vector<Cube> SliceAllocator::free_blocks(std::uint32_t cubes) const {
  std::vector<Cube> blocks;
  for (Cube first = 0; first + cubes <= tenants_.size(); first += cubes) {
    Cube next = first;
    while (next < first + cubes && is_free(next)) ++next;
    if (next == first + cubes) blocks.push_back(first);
  }
  return blocks;
}

Cube SliceAllocator::best_block(std::uint32_t cubes) const {
  std::vector<std::uint32_t> largest(tenants_.size());  // by cube, the size of the largest free block that has it
  for (auto size = block_sizes_.upper_bound(cubes); size != block_sizes_.end(); ++size) {
    for (const Cube first : free_blocks(*size)) std::ranges::fill(std::span(largest).subspan(first, *size), *size);
  }
  return std::ranges::min(free_blocks(cubes), {},
                          [&](Cube first) { return std::ranges::max(std::span(largest).subspan(first, cubes)); });
}

std::uint64_t SliceAllocator::plan(Slice& slice) {
  problem_.wanted = pod_.successors(slice.shape);
  problem_.current = slice.cubes;
  std::ranges::replace_if(problem_.current, [&](Cube cube) -> bool { return is_down_[cube]; }, no_cube);
  problem_.available = problem_.current;
  std::erase(problem_.available, no_cube);
  for (Cube cube = 0; cube < tenants_.size(); ++cube) {
    if (is_free(cube)) problem_.available.push_back(cube);
  }
  slice.cubes = embed(problem_);

  std::uint64_t faces = 0;
  for (std::size_t place = 0; place < slice.cubes.size(); ++place) {
    for (std::size_t axis = 0; axis < problem_.wanted[place].size(); ++axis) {
      const Cube next = slice.cubes[problem_.wanted[place][axis]];
      if (std::exchange(problem_.wired[slice.cubes[place]][axis], next) != next) ++faces;
    }
  }
  return faces * pod_.face_positions();
}

void SliceAllocator::occupy(Cube cube, const Tenant& tenant) {
  if (is_free(cube)) --free_cubes_;
  std::vector<Tenant>& others = tenants_[cube];
  others.insert(std::ranges::upper_bound(others, tenant.first_chip, {}, &Tenant::first_chip), tenant);
  used_chips_[cube] += tenant.chips;
}

void SliceAllocator::vacate(Cube cube, JobId job) {
  const auto tenant = std::ranges::find(tenants_[cube], job, &Tenant::job);
  used_chips_[cube] -= tenant->chips;
  tenants_[cube].erase(tenant);
  if (is_free(cube)) ++free_cubes_;
}

}  // namespace podsim::operation
