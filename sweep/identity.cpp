#include "sweep/identity.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/quantity.h"
#include "settings/graph_system.h"
#include "settings/keys.h"
#include "settings/point.h"
#include "settings/study_tables.h"
#include "workloads/chakra/trace.h"
#include "workloads/msccl/chunk_algorithm.h"
#include "workloads/traffic/traffic.h"
#include "workloads/training/training.h"

namespace podsim {
namespace {

std::string tagged(std::string_view what, std::string_view contents) {
  return fmt::format("{} (checksum {:016x})", what, checksum(contents));
}

std::string describe_traffic(const Traffic& traffic) {
  std::string lines;
  for (const Transfer& line : traffic.transfers)
    lines += fmt::format("{},{},{},{}\n", line.from, line.to, line.size.count, line.start.picoseconds);
  return tagged(fmt::format("a table of {} transfers", traffic.transfers.size()), lines);
}

/// A system's quantities stay as they were written, since they show so in the rows.
std::string spelled_alike(const Key& key, std::string_view value) {
  if (key.type == ValueType::count) return std::to_string(parse_count(value));
  if (key.scope != Scope::system && key.type == ValueType::size) return format_bytes(parse_bytes(value));
  return printable(value);
}

std::string describe_values(const Key& key, const Point& point) {
  if (const auto* traffic = point.contents<Traffic>(key.name)) return describe_traffic(*traffic);
  if (const auto* trace = point.contents<chakra::Trace>(key.name))
    return fmt::format("a trace of {} nodes (checksum {:016x})", trace->nodes.size(), trace->checksum);
  if (const auto* algorithm = point.contents<msccl::ChunkAlgorithm>(key.name))
    return fmt::format("an algorithm of {} steps (checksum {:016x})", algorithm->steps.size(), algorithm->checksum);
  if (const auto* matrix = point.contents<Matrix>(key.name))
    return tagged(fmt::format("a matrix of {} ranks", matrix->ranks), fmt::to_string(fmt::join(matrix->weights, ",")));
  if (const auto* graph = point.contents<ImportedGraph>(key.name))
    return tagged(fmt::format("a graph of {} chips", graph->chips()), spell_out(*graph));
  std::vector<std::string> values;
  for (const std::string& value : point.list(key.name)) values.push_back(spelled_alike(key, value));
  const std::string text = fmt::to_string(fmt::join(values, ","));
  constexpr std::size_t longest = 100;
  return text.size() <= longest ? text : tagged(values.size() == 1 ? "a long value" : "a long list", text);
}

bool decides_rows(const Key& key) {
  if (key.scope == Scope::command) return key.name == "slice";
  return key.name != "description" && key.name != "evidence" && key.name != "aliases";
}

/// Giving such a key its default is not the same as leaving it out.
bool is_chosen_if_left_out(std::string_view key, const Point& point) {
  return key == "micro_batch" || (key == "size" && point.has("matrix")) ||
         (point.has("layout") && std::ranges::count(layout_keys(), key) > 0);
}

/// With `defaults_count`, setting a key to its default is a difference.
void add_lines(const Settings& settings, const std::string& prefix, bool defaults_count, std::string& lines) {
  const Point point(settings);
  for (const auto& entry : settings) {
    const Key& key = key_named(entry.first);
    if (!decides_rows(key)) continue;
    const std::string values = describe_values(key, point);
    const bool may_be_left_out = !defaults_count && !key.fallback.empty() && !is_chosen_if_left_out(key.name, point);
    if (may_be_left_out && values == spelled_alike(key, key.fallback)) continue;
    lines += fmt::format("{}{} = {}\n", prefix, key.name, values);
  }
}

std::map<std::string_view, std::string_view> by_key(const std::string& identity) {
  constexpr std::string_view equals = " = ";
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : split(identity, "\n")) {
    if (const std::size_t at = line.find(equals); at != std::string_view::npos)
      values[line.substr(0, at)] = line.substr(at + equals.size());
  }
  return values;
}

}  // namespace

std::string identity_of(const std::vector<Settings>& systems) {
  std::string lines;
  for (std::size_t index = 0; index < systems.size(); ++index) {
    const std::string prefix = index == 0 ? "" : fmt::format("system {}'s ", index + 1);
    add_lines(systems[index], prefix, false, lines);
    const auto* jobs = Point(systems[index]).contents<std::vector<Entry>>("job");
    for (std::size_t job = 0; jobs != nullptr && job < jobs->size(); ++job)
      add_lines((*jobs)[job].settings, fmt::format("{}job {}'s ", prefix, job + 1), true, lines);
  }
  return lines;
}

std::optional<std::string> difference_between(const std::string& stored, const std::string& wanted) {
  const auto before = by_key(stored);
  const auto now = by_key(wanted);
  auto both = before;
  both.insert(now.begin(), now.end());
  std::vector<std::string> differences;
  for (const auto& entry : both) {
    const auto value_in = [&](const auto& values) {
      return values.contains(entry.first) ? printable(values.at(entry.first)) : "the default";
    };
    if (value_in(before) == value_in(now)) continue;
    // Another system differs in many keys, of which its name says the most.
    differences.insert(
        entry.first.ends_with("name") && !entry.first.ends_with(".name") ? differences.begin() : differences.end(),
        fmt::format("{} was {} and is now {}", printable(entry.first), value_in(before), value_in(now)));
  }
  if (differences.empty()) return std::nullopt;
  constexpr std::size_t most_listed = 3;
  if (const std::size_t count = differences.size(); count > most_listed) {
    differences.resize(most_listed);
    differences.push_back(fmt::format("{} more keys differ", count - most_listed));
  }
  return fmt::to_string(fmt::join(differences, "; "));
}

}  // namespace podsim
