// The registry of the kinds of workload, and all that depends on which kind a point is.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "workloads/workload_kind.h"

namespace podsim {

std::span<const WorkloadKind> workload_kinds();

/// Returns the core keys together with every kind's own.
const KeyTable& all_keys();

/// The point must have been made with `all_keys()`, here and below.
const WorkloadKind& kind_of(const Point& point);

/// Whether the point's kind of workload takes that row key.
bool takes_key(const Point& point, std::string_view key);

/// Returns how many rows the point gives: one for each table of a list such as [[job]], or else one.
std::size_t rows_per_point(const Point& point);

/// Parses the graph, the placement and the workloads' files that the settings name. Paths are relative to `folder`.
void read_named_files(Settings& settings, const std::filesystem::path& folder);

/// Returns the system at the point's size. A point that gives no size gets the smallest that holds its workload,
/// and one that does not say how many ranks a domain has gets the number that suits its workload.
Blueprint blueprint_of(const Point& point, const System& system);

/// Throws an InputError if the point sets a row key that its kind does not take.
void refuse_foreign_keys(const Point& point);

/// Throws an InputError if the point cannot run. The workload may refer to the system and the blueprint.
std::unique_ptr<Workload> read_workload(const Point& point, const System& system, const Blueprint& blueprint);

/// Whether the algorithm and the protocol that the point names can run. Any other mistake throws an InputError.
bool can_run(const Point& point, const System& system, const Blueprint& blueprint);

/// Returns how the terminal shows a table of results, or nothing if the table does not hold results.
std::optional<TableView> view_of(const Table& table);

}  // namespace podsim
