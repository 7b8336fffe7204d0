// A job on part of a larger fabric: the keys slurm_topology, nodes, chips_per_node and fabric_chips. The blueprint is
// then the whole fabric, and the allocation is the chips of it that the job may use.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "settings/point.h"
#include "topology/blueprint.h"
#include "topology/link.h"

namespace podsim {

/// Parses the files that the key slurm_topology names, from `folder`. Each value becomes its file's text, so that a
/// stored scenario needs no file.
void read_slurm_topologies(Setting& setting, const std::filesystem::path& folder);

/// Returns the name of the point's topology file, for the column `slurm_topology`.
std::string slurm_topology_name(const Point& point);

/// Whether the fabric's size is given apart from the number of ranks.
bool has_larger_fabric(const Point& point);

/// Throws an InputError if these keys contradict each other, or lack the one that they need.
void check_allocation_keys(const Point& point);

/// Returns the whole fabric of a point that `has_larger_fabric`. Of `request`, only the shape and the twist count.
Blueprint draw_larger_fabric(const Point& point, const Hardware& hardware, SizeRequest request);

/// Returns the chips of `nodes` in order, or else all those of the fabric, without those past `ranks_per_domain` in
/// each domain. Throws an InputError for an unknown node.
std::vector<Chip> allocated_chips(const Point& point, const Blueprint& blueprint);

/// Returns warnings about the point's topology file, if it has one.
std::vector<std::string> slurm_warnings(const Point& point, const Blueprint& blueprint);

}  // namespace podsim
