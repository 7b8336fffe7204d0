#include "core/files/foreign_formats.h"

#include <algorithm>
#include <sstream>
#include <string>

#include "core/names.h"

namespace podsim {
namespace {

/// Returns the first lines of `text` that are neither blank nor comments.
Names first_lines(std::string_view text) {
  Names lines = split(text.substr(0, 4096), "\n");
  std::erase_if(lines, [](std::string_view line) { return line.empty() || line.starts_with('#'); });
  return lines;
}

/// Counts the numbers on a line. Returns 0 if the line has anything else.
std::size_t numbers_on(std::string_view line) {
  std::istringstream words{std::string(line)};
  std::size_t count = 0;
  for (double number = 0; words >> number;) ++count;
  return words.eof() ? count : 0;
}

bool is_yaml_key(std::string_view line) {
  const std::size_t colon = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-");
  return colon > 0 && colon < line.size() && line[colon] == ':' && (colon + 1 == line.size() || line[colon + 1] == ' ');
}

std::string_view json_format_of(std::string_view text, std::string_view expected) {
  const auto has = [text](std::string_view key) { return text.find(fmt::format("\"{}\"", key)) != std::string::npos; };
  if (has("traceEvents") || (has("ph") && has("ts")))
    return "a PyTorch profiler trace, from which Chakra's converter (chakra_trace_link, then chakra_converter) makes a "
           "Chakra trace";
  if (has("schema") && has("nodes"))
    return "a PyTorch execution trace in JSON, from which Chakra's converter (chakra_converter) makes a Chakra trace";
  if (has("nccl_version") || has("out_of_place") || has("busBw")) return "the JSON output of nccl-tests or rccl-tests";
  if (has("scheduling-policy") || has("all-reduce-implementation")) return "an ASTRA-sim system file";
  if (has("topologies-per-dim") || has("topology-name")) return "an ASTRA-sim network file";
  return expected.find("JSON") == std::string::npos ? "JSON" : "";
}

/// Returns what to call the format of `text`, or nothing if it is not known.
std::string_view foreign_format_of(std::string_view text, std::string_view expected) {
  const Names lines = first_lines(text);
  if (lines.empty()) return "";
  const auto has_line = [&](std::string_view start) {
    return std::ranges::any_of(lines, [start](std::string_view line) { return line.starts_with(start); });
  };
  if (lines[0].starts_with('{') || lines[0] == "[" || lines[0].starts_with("[{")) return json_format_of(text, expected);
  if (has_line("Nodes ") && has_line("Connections ")) return "an htsim connection matrix";
  if (has_line("Nodes ") && has_line("Tiers ")) return "an htsim topology";
  if (has_line("npus_count:")) return "an ASTRA-sim network file in YAML";
  if (lines[0].starts_with("HYBRID_")) return "a workload of SimAI or ASTRA-sim 1";
  if (lines.size() < 2) return "";
  if (numbers_on(lines[0]) == 1 && numbers_on(lines[1]) == 6 && numbers_on(lines.back()) != 1)
    return "an HPCC flow file";
  // Lines of a log may start with "host: " too, but then they all start alike.
  const bool keys_differ = split(lines[0], ":")[0] != split(lines[1], ":")[0];
  const bool is_yaml = lines[0] == "---" || (is_yaml_key(lines[0]) && is_yaml_key(lines[1]) && keys_differ);
  return is_yaml && text.find(" = ") == std::string::npos && text.find("nThread") == std::string::npos ? "YAML" : "";
}

}  // namespace

void refuse_foreign_format(std::string_view text, std::string_view name, std::string_view expected) {
  if (const std::string_view format = foreign_format_of(text, expected); !format.empty())
    throw InputError("{}: is {}; {}", name, format, expected);
}

}  // namespace podsim
