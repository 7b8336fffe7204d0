#include "settings/evidence.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "collectives/algorithms.h"
#include "core/error.h"
#include "core/quantity.h"
#include "settings/presets.h"
#include "topology/shape.h"

namespace podsim {
namespace {

struct ComparedRange {
  std::uint64_t least = 0;
  std::uint64_t most = 0;

  bool holds(std::uint64_t value) const { return least <= value && value <= most; }
};

/// One entry of `compared`. A term that it leaves out stands for a run that leaves out the flag of that name.
struct ComparedRuns {
  Names workloads;
  std::optional<ComparedRange> ranks;
  std::optional<ComparedRange> size;  // only a training step has none
  std::optional<ComparedRange> ranks_per_domain;
  std::optional<ComparedRange> group_size;
  ComparedRange group_stride{1, 1};
  std::string shape;
  std::string_view network;
  std::string_view algorithm;
};

ComparedRange parse_compared_range(std::string_view text, bool of_sizes) {
  const auto ends = split(text, "..");
  const auto value = [&](std::string_view end) { return of_sizes ? parse_bytes(end).count : parse_count(end); };
  if (ends.size() > 2 || value(ends.front()) > value(ends.back()))
    throw InputError("{} is not a range; write one value, or the least and the most, as in 8..128", quote(text));
  return {value(ends.front()), value(ends.back())};
}

/// Reads a term such as "ranks=8..128" into `runs`, and returns its name.
std::string_view read_compared_term(std::string_view term, ComparedRuns& runs) {
  static const Names names{"ranks",        "size",  "ranks_per_domain", "group_size",
                           "group_stride", "shape", "network",          "algorithm"};
  const auto sides = split(term, "=");
  if (sides.size() != 2) throw InputError("{} is not NAME=VALUE, such as ranks=8..128 or size=1KiB..1GiB", quote(term));
  const std::string_view name = names[require_name(sides[0], names, "term")];
  const std::string_view value = sides[1];
  if (name == "ranks") runs.ranks = parse_compared_range(value, false);
  if (name == "size") runs.size = parse_compared_range(value, true);
  if (name == "ranks_per_domain") runs.ranks_per_domain = parse_compared_range(value, false);
  if (name == "group_size") runs.group_size = parse_compared_range(value, false);
  if (name == "group_stride") runs.group_stride = parse_compared_range(value, false);
  if (name == "shape") runs.shape = format_shape(parse_shape(value));
  if (name == "algorithm") runs.algorithm = algorithm_names()[require_name(value, algorithm_names(), name)];
  if (name == "network")
    runs.network = network_profiles()[require_name(value, names_of(network_profiles()), name)].name;
  return name;
}

ComparedRuns parse_compared_runs(std::string_view entry) {
  Names known = collective_names();
  known.emplace_back("train");
  const auto words = split(trim(entry), " ");
  ComparedRuns runs;
  for (const std::string_view name : split(words.front(), ","))
    runs.workloads.push_back(known[require_name(name, known, "workload")]);
  std::set<std::string_view> given;
  for (const std::string_view term : std::span(words).subspan(1)) {
    if (!term.empty() && !given.insert(read_compared_term(term, runs)).second)
      throw InputError("{} repeats a term; write another entry for it", quote(term));
  }
  if (!runs.ranks) throw InputError("needs the ranks, such as ranks=8..128");
  const bool trains = std::ranges::count(runs.workloads, "train") > 0;
  if (trains && (runs.size || runs.workloads.size() > 1))
    throw InputError("train takes an entry of its own, without a size");
  if (!trains && !runs.size) throw InputError("needs the sizes, such as size=1KiB..1GiB");
  for (const std::string_view workload : runs.workloads) {
    const auto collective = find_name(workload, collective_names());
    if ((collective && is_expert_exchange(static_cast<Collective>(*collective))) == runs.algorithm.empty())
      throw InputError("dispatch and combine need an algorithm, such as algorithm=direct, and nothing else takes one");
  }
  return runs;
}

ComparedRuns read_compared_entry(const Point& point, const std::string& entry) {
  return at_place(fmt::format("{}: {}", point.origin("compared"), quote(entry)),
                  [&] { return parse_compared_runs(entry); });
}

/// Whether the run uses its domains and the network between them as the compared runs did.
bool spans_domains_alike(const ComparedRuns& runs, const Point& point, const RunExtent& run) {
  if (run.ranks <= run.ranks_per_domain) return !runs.ranks_per_domain || runs.ranks_per_domain->holds(run.ranks);
  if (runs.network != point.text("network")) return false;
  if (runs.ranks_per_domain) return runs.ranks_per_domain->holds(run.ranks_per_domain);
  return !point.has("ranks_per_domain") || run.ranks_per_domain == point.count("scale_up.chips");
}

bool holds_run(const ComparedRuns& runs, const Point& point, const RunExtent& run) {
  return std::ranges::count(runs.workloads, run.workload) > 0 && runs.ranks->holds(run.ranks) &&
         (!runs.size || runs.size->holds(run.size_bytes)) && (runs.shape.empty() || runs.shape == run.shape) &&
         (runs.group_size ? runs.group_size->holds(run.group_size) : run.group_size == run.ranks) &&
         runs.group_stride.holds(run.group_stride) && runs.algorithm == run.algorithm &&
         spans_domains_alike(runs, point, run);
}

}  // namespace

void check_compared(const Point& point) {
  for (const std::string& entry : point.list("compared")) read_compared_entry(point, entry);
}

bool was_compared(const Point& point, const RunExtent& run) {
  return std::ranges::any_of(point.list("compared"), [&](const std::string& entry) {
    return holds_run(read_compared_entry(point, entry), point, run);
  });
}

std::string_view evidence_of_basis(const Point& point) {
  if (point.text("basis") == "fitted") return evidence_extrapolated;
  return point.text("basis") == "textbook" ? evidence_textbook : evidence_data_sheet;
}

}  // namespace podsim
