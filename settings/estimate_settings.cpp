#include "settings/estimate_settings.h"

#include <algorithm>
#include <map>
#include <string>

#include "core/error.h"
#include "core/quantity.h"
#include "settings/estimate_keys.h"
#include "settings/estimate_tables.h"
#include "settings/toml.h"
#include "topology/imported/imported_graph.h"

namespace podsim {
namespace {

constexpr std::string_view rules_key = "library.estimates.rules";

/// Returns the settings of a named table, laid over those that all tables share.
const Settings& settings_of_rules(std::string_view rules) {
  static const auto by_name = [] {
    std::map<std::string_view, Settings> all;
    for (const Preset& table : estimate_tables()) {
      all[table.name] = parse_toml(common_estimate_table(), "common", core_keys());
      overlay(all[table.name], parse_toml(table.toml, table.name, core_keys()));
    }
    return all;
  }();
  return by_name.at(rules);
}

/// Reads each key of [library.estimates] from the system if it sets the key, and otherwise from its rules.
class EstimateReader {
 public:
  explicit EstimateReader(const Point& system) : system_(system), rules_(settings_of_rules(system.text(rules_key))) {}

  /// Returns `otherwise` if neither sets the key.
  template <typename Value>
  Value one(std::string_view name, Value (*parse)(std::string_view), Value otherwise = {}) const {
    const std::string key = key_of(name);
    return source_of(key).has(key) ? parse(source_of(key).text(key)) : otherwise;
  }

  template <typename Value>
  std::vector<Value> list(std::string_view name, Value (*parse)(std::string_view)) const {
    const std::string key = key_of(name);
    std::vector<Value> values;
    for (const std::string& text : source_of(key).list(key)) values.push_back(parse(text));
    return values;
  }

  Estimates::Latencies latencies(std::string_view algorithm) const {
    const auto by_protocol = [&](std::string_view part) {
      return exactly<3>(fmt::format("{}_{}_latency", algorithm, part), parse_time, "LL, LL128 and Simple");
    };
    return {by_protocol("base"), by_protocol("hop"), by_protocol("network")};
  }

  Estimates::ByDomains by_domains(std::string_view name) const {
    return exactly<3>(name, parse_bandwidth, "one domain, two, and more");
  }

  /// Returns zeros if neither sets the key. `meaning` says what the values are for, if their number is wrong.
  template <std::size_t Count, typename Value>
  std::array<Value, Count> exactly(std::string_view name, Value (*parse)(std::string_view),
                                   std::string_view meaning) const {
    const std::vector<Value> values = list(name, parse);
    if (const Setting* own = system_.find(key_of(name)); own != nullptr && values.size() != Count) {
      throw InputError("{}: takes {} values, not {}; they are for {}", own->origin, Count, values.size(), meaning);
    }
    std::array<Value, Count> fixed{};
    std::copy_n(values.begin(), std::min(Count, values.size()), fixed.begin());
    return fixed;
  }

 private:
  static std::string key_of(std::string_view name) { return fmt::format("library.estimates.{}", name); }
  const Point& source_of(std::string_view key) const { return system_.find(key) != nullptr ? system_ : rules_; }

  const Point& system_;
  Point rules_;
};

/// Returns the nominal rate of all of a chip's scale-out links, which is zero if it has none.
Bandwidth nic_rate_of(const Hardware& hardware) {
  if (!hardware.scale_out) return {};
  if (!hardware.graph) return hardware.scale_out->cable.bandwidth * hardware.scale_out->planes;
  Bandwidth of_first_chip;
  for (const ImportedGraph::Edge& link : hardware.graph->links) {
    if (const LinkKind& kind = hardware.graph->kinds[link.kind]; link.one == 0 && kind.tier == Tier::scale_out)
      of_first_chip.bytes_per_second += kind.nominal().bytes_per_second;
  }
  return of_first_chip;
}

/// A network declares its NIC's latency to whichever library runs over it, so that key alone needs no rules.
void refuse_estimates_without_rules(const Point& point) {
  for (const Key& key : estimate_keys()) {
    if (key.name == "library.estimates.nic_latency" || point.find(key.name) == nullptr) continue;
    const Names tables = names_of(estimate_tables());
    throw InputError("{}: [library.estimates] also needs rules; choose {}", point.origin(key.name),
                     list_choices(std::vector<std::string>(tables.begin(), tables.end())));
  }
}

}  // namespace

std::shared_ptr<const Estimates> read_estimates(const Point& point, const Hardware& hardware) {
  if (!point.has(rules_key)) {
    refuse_estimates_without_rules(point);
    return nullptr;
  }
  const EstimateReader read(point);
  return std::make_shared<const Estimates>(Estimates{
      .paths = static_cast<std::uint32_t>(read.one("paths", parse_count)),
      .path_rate = read.one("path_rate", parse_bandwidth),
      .nic_rate = nic_rate_of(hardware) * read.one("nic_efficiency", parse_number),
      .network_headroom = read.one("network_headroom", parse_number),
      .nic_latency = read.one("nic_latency", parse_time),
      .host_latency = read.one("host_latency", parse_time),
      .ll_rate = read.by_domains("ll_rate"),
      .ring = read.latencies("ring"),
      .ring_ll128_path_rate = read.one("ring_ll128_path_rate", parse_bandwidth),
      .tree = read.latencies("tree"),
      .tree_path_rate = read.by_domains("tree_path_rate"),
      .tree_ll128_path_rate = read.by_domains("tree_ll128_path_rate"),
      .tree_network_share = read.one("tree_network_share", parse_number),
      .tree_factors = {read.list("tree_ll_factors", parse_number), read.list("tree_ll128_factors", parse_number),
                       read.list("tree_simple_factors", parse_number)},
      .in_switch = {.base_latency = read.one("in_switch_base_latency", parse_time),
                    .network_latency = read.one("in_switch_network_latency", parse_time),
                    .rate = read.one("in_switch_rate", parse_bandwidth),
                    .efficiency = read.one("in_switch_efficiency", parse_number, 1.0),
                    .path_rate = read.exactly<2>("in_switch_path_rate", parse_bandwidth, "two domains, and more"),
                    .uses_tree_factors = read.one("in_switch_uses_tree_factors", parse_flag)},
      .pat = {read.one("pat_base_latency", parse_time), read.one("pat_network_latency", parse_time),
              read.one("pat_rank_latency", parse_time)},
      .direct_limit = read.one("direct_limit", parse_bytes)});
}

}  // namespace podsim
