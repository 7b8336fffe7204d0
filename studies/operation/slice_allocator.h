// Gives a pod's chips to jobs, with optical switches or with static wiring.
//
// With switches, a slice takes any free and healthy cubes. The planner's search (embedding.h) chooses them, and gives
// what `plan_pod` gives for the same change, without listing and checking the whole pod's circuits each time. With
// static wiring, a slice of k cubes needs one of the blocks 0 to k - 1, k to 2k - 1, and so on. It takes the one that
// lies in the smallest free block, as a buddy allocator does, which keeps large blocks for large jobs. Either way,
// slices smaller than a cube share one, use no circuits, and start at a multiple of their size within it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "topology/ocs/embedding.h"

namespace podsim::operation {

enum class CubeWiring : std::uint8_t { optical, fixed };

using JobId = std::uint32_t;

/// A job's consecutive chips within one cube.
struct Tenant {
  JobId job = 0;
  std::uint32_t first_chip = 0;
  std::uint32_t chips = 0;
};

class SliceAllocator {
 public:
  /// The allocator refers to the pod, which starts empty and healthy. With static wiring, it spares the free blocks
  /// of the `shapes` that jobs ask for.
  SliceAllocator(const CubePod& pod, CubeWiring wiring, const std::vector<SliceShape>& shapes);

  /// `chips` is that of a legal slice: whole cubes, or less than one.
  bool has_room(std::uint32_t chips) const;

  /// Gives the job a slice, for which there must be room. Returns the circuits that move.
  std::uint64_t place(JobId job, const SliceShape& shape);

  /// Replaces the one failed cube of the job's slice with a spare, and returns the circuits that move. Returns nothing
  /// if there is no spare, or if the slice has no circuits to move.
  std::optional<std::uint64_t> heal(JobId job);

  /// Frees the job's chips, and removes its circuits.
  void release(JobId job);

  /// The tenants of a cube that goes down must then each be healed or released.
  void set_down(Cube cube, bool is_down);

  const std::vector<Tenant>& tenants(Cube cube) const { return tenants_[cube]; }
  const Slice& slice(JobId job) const { return slices_.at(job); }

 private:
  struct Spot {
    Cube cube;
    std::uint32_t first_chip;
  };

  bool is_free(Cube cube) const { return !is_down_[cube] && tenants_[cube].empty(); }
  /// Returns a place for a slice smaller than a cube, in a cube that is already shared if one has room.
  std::optional<Spot> find_spot(std::uint32_t chips) const;
  /// Returns the first cube of each free block of that many cubes.
  std::vector<Cube> free_blocks(std::uint32_t cubes) const;
  /// Returns the first cube of the free block of that size whose use breaks up the smallest free block. There must be
  /// one.
  Cube best_block(std::uint32_t cubes) const;
  /// Has the planner choose the slice's cubes, and wires them. Returns the circuits that move.
  std::uint64_t plan(Slice& slice);
  void occupy(Cube cube, const Tenant& tenant);
  void vacate(Cube cube, JobId job);

  const CubePod& pod_;
  CubeWiring wiring_;
  std::set<std::uint32_t> block_sizes_;  // in cubes
  std::vector<bool> is_down_;
  std::vector<std::vector<Tenant>> tenants_;  // by cube, in the order of their chips
  std::vector<std::uint32_t> used_chips_;     // by cube
  std::uint32_t free_cubes_;
  std::unordered_map<JobId, Slice> slices_;
  EmbeddingProblem problem_;  // its `wired` holds the pod's circuits from one plan to the next
};

}  // namespace podsim::operation
