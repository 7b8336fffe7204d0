#include "settings/estimate_keys.h"

#include <array>

#include "settings/estimate_tables.h"

namespace podsim {
namespace {

Names estimate_table_names() { return names_of(estimate_tables()); }

constexpr Key latency_key(std::string_view name, Arity arity = Arity::sweeps) {
  return {.name = name, .type = ValueType::time, .least = "0 s", .most = "1 s", .arity = arity};
}

constexpr Key rate_key(std::string_view name, Arity arity = Arity::sweeps) {
  return {.name = name, .type = ValueType::rate, .least = "1 B/s", .most = "1 PB/s", .arity = arity};
}

constexpr Key share_key(std::string_view name, Arity arity = Arity::sweeps) {
  return {.name = name, .type = ValueType::number, .least = "0.01", .most = "1", .arity = arity};
}

}  // namespace

std::span<const Key> estimate_keys() {
  static constexpr std::array keys{
      Key{.name = "library.estimates.rules", .type = ValueType::choice, .registered_choices = estimate_table_names},
      Key{.name = "library.estimates.paths", .type = ValueType::count, .least = "1", .most = "1024"},
      rate_key("library.estimates.path_rate"),
      share_key("library.estimates.nic_efficiency"),
      Key{.name = "library.estimates.network_headroom", .type = ValueType::number, .least = "0.01", .most = "100"},
      latency_key("library.estimates.nic_latency"),
      latency_key("library.estimates.host_latency"),
      rate_key("library.estimates.ll_rate", Arity::list),
      latency_key("library.estimates.ring_base_latency", Arity::list),
      latency_key("library.estimates.ring_hop_latency", Arity::list),
      latency_key("library.estimates.ring_network_latency", Arity::list),
      rate_key("library.estimates.ring_ll128_path_rate"),
      latency_key("library.estimates.tree_base_latency", Arity::list),
      latency_key("library.estimates.tree_hop_latency", Arity::list),
      latency_key("library.estimates.tree_network_latency", Arity::list),
      rate_key("library.estimates.tree_path_rate", Arity::list),
      rate_key("library.estimates.tree_ll128_path_rate", Arity::list),
      share_key("library.estimates.tree_network_share"),
      share_key("library.estimates.tree_ll_factors", Arity::list),
      share_key("library.estimates.tree_ll128_factors", Arity::list),
      share_key("library.estimates.tree_simple_factors", Arity::list),
      latency_key("library.estimates.in_switch_base_latency"),
      latency_key("library.estimates.in_switch_network_latency"),
      rate_key("library.estimates.in_switch_rate"),
      share_key("library.estimates.in_switch_efficiency"),
      rate_key("library.estimates.in_switch_path_rate", Arity::list),
      Key{.name = "library.estimates.in_switch_uses_tree_factors", .type = ValueType::flag},
      latency_key("library.estimates.pat_base_latency"),
      latency_key("library.estimates.pat_network_latency"),
      latency_key("library.estimates.pat_rank_latency"),
      Key{.name = "library.estimates.direct_limit", .type = ValueType::size},
  };
  return keys;
}

}  // namespace podsim
