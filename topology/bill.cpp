#include "topology/bill.h"

#include <algorithm>

#include "topology/direct_connect_layout.h"

namespace podsim {
namespace {

// Assumed, after Wang et al. (arXiv 2307.12169), for a link of 400 Gb/s.
constexpr Bandwidth priced_rate{50e9};
constexpr double usual_port_usd = 700;
constexpr double usual_port_watts = 18;
constexpr double usual_transceiver_usd = 200;
constexpr double usual_transceiver_watts = 9;

constexpr double usual_ocs_port_usd = 500;            // assumed
constexpr double usual_ocs_port_watts = 108.0 / 136;  // second-hand: Google's switch (Liu et al., SIGCOMM 2023)

/// Adds the ports of electrical switches, and transceivers, of one rate.
void buy(const Catalogue& catalogue, std::uint64_t ports, std::uint64_t transceivers, Bandwidth rate, BillLine& line) {
  const double scale = catalogue.port_rate.value_or(rate).bytes_per_second / priced_rate.bytes_per_second;
  const auto total = [scale](std::uint64_t count, std::optional<double> given, double usual) {
    return static_cast<double>(count) * given.value_or(usual * scale);
  };
  line.ports += ports;
  line.transceivers += transceivers;
  line.usd += total(ports, catalogue.switch_port_usd, usual_port_usd) +
              total(transceivers, catalogue.transceiver_usd, usual_transceiver_usd);
  line.watts += total(ports, catalogue.switch_port_watts, usual_port_watts) +
                total(transceivers, catalogue.transceiver_watts, usual_transceiver_watts);
}

/// Counts the nodes of one role. A cable belongs to its end with the higher number, which is the upper one in a Clos.
class RoleCount {
 public:
  RoleCount(const Fabric& fabric, const Catalogue& catalogue, bool are_switches)
      : fabric_(fabric),
        catalogue_(catalogue),
        are_switches_(are_switches),
        ports_(fabric.kinds().size()),
        cables_(fabric.kinds().size()) {}

  void add_node(Node node, BillLine& scale_up) {
    std::uint64_t used = 0;
    std::uint32_t planes = 0;  // a switch whose scale-out links all have several cables stands for as many switches
    for (const LinkId link : fabric_.links_from(node)) {
      const LinkKind& kind = fabric_.kind_of(link);
      const std::uint32_t own_cables = fabric_.link(link).target < node ? kind.width : 0;
      if (kind.tier == Tier::scale_up) {
        scale_up.cables += own_cables;
        continue;
      }
      cables_[fabric_.link(link).kind] += own_cables;
      ports_[fabric_.link(link).kind] += are_switches_ ? kind.width : 0;
      used += kind.width;
      planes = planes == 0 ? kind.width : std::min(planes, kind.width);
    }
    if (!are_switches_) return;
    if (planes == 0) ++scale_up.switches;
    switches_ += planes;
    idle_ports_ += std::max(used, std::uint64_t{planes} * catalogue_.switch_ports) - used;
  }

  void add_to(BillLine& line) const {
    line.switches += switches_;
    for (std::size_t kind = 0; kind < ports_.size(); ++kind) {
      line.cables += cables_[kind];
      buy(catalogue_, ports_[kind], 2 * cables_[kind], fabric_.kinds()[kind].cable.bandwidth, line);
    }
    buy(catalogue_, idle_ports_, 0, fabric_.cable(Tier::scale_out).bandwidth, line);
  }

  bool is_empty() const {
    return switches_ == 0 && std::ranges::all_of(cables_, [](std::uint64_t cables) { return cables == 0; });
  }

 private:
  const Fabric& fabric_;
  const Catalogue& catalogue_;
  bool are_switches_;
  std::uint64_t switches_ = 0;
  std::uint64_t idle_ports_ = 0;
  std::vector<std::uint64_t> ports_;  // in use, by kind of link, as is the next
  std::vector<std::uint64_t> cables_;
};

/// Adds `blocks` equal blocks. One that does not fit a switch is two tiers without oversubscription: leaves that have
/// half their ports for chips, and spines that join those leaves and have the `optical_ports`.
void add_blocks(const Catalogue& catalogue, std::uint64_t blocks, std::uint64_t chips, std::uint64_t optical_ports,
                Bandwidth rate, BillLine& leaves, BillLine& spines) {
  const std::uint64_t radix = catalogue.switch_ports;
  const auto add_tier = [&](std::uint64_t switches, std::uint64_t ports, BillLine& line) {
    line.switches += blocks * switches;
    line.cables += blocks * chips;
    buy(catalogue, blocks * std::max(ports, switches * radix), 2 * blocks * chips, rate, line);
  };
  if (radix == 0 || chips + optical_ports <= radix) {
    add_tier(1, chips + optical_ports, leaves);
    return;
  }
  add_tier(ceil_div(chips, radix / 2), 2 * chips, leaves);
  add_tier(ceil_div(chips + optical_ports, radix), chips + optical_ports, spines);
}

/// Replaces the scale-out lines by those of a direct-connect network's design, which are the same for any circuits.
void count_direct_connect(const Blueprint& blueprint, const Catalogue& catalogue, Bill& bill) {
  const DirectConnectLayout layout = direct_connect_layout_of(blueprint);
  const ScaleOut& network = blueprint.hardware.scale_out.value();
  const Bandwidth rate = network.cable.bandwidth;
  const std::uint64_t planes = network.planes;
  BillLine leaves{"leaf"};
  BillLine spines{"block-spine"};
  const std::uint32_t full = layout.leaves - 1;
  add_blocks(catalogue, planes * full, layout.chips_per_leaf, layout.ports_per_block, rate, leaves, spines);
  add_blocks(catalogue, planes, blueprint.chips - full * layout.chips_per_leaf, layout.ports_per_block, rate, leaves,
             spines);

  // A fibre to an optical switch has a transceiver only at the block.
  BillLine optical{.name = "ocs",
                   .switches = planes * layout.optical_switches,
                   .cables = planes * layout.leaves * layout.ports_per_block};
  buy(catalogue, 0, optical.cables, rate, optical);
  optical.ports = optical.switches * network.direct_connect.ocs_ports;
  optical.usd += static_cast<double>(optical.ports) * catalogue.ocs_port_usd.value_or(usual_ocs_port_usd);
  optical.watts += static_cast<double>(optical.ports) * catalogue.ocs_port_watts.value_or(usual_ocs_port_watts);

  bill.by_role.clear();
  BillLine sum{bill.scale_out.name};
  for (const BillLine& line : {leaves, spines, optical}) {
    if (line.switches == 0) continue;
    bill.by_role.push_back(line);
    sum = {sum.name,
           sum.switches + line.switches,
           sum.ports + line.ports,
           sum.cables + line.cables,
           sum.transceivers + line.transceivers,
           sum.usd + line.usd,
           sum.watts + line.watts};
  }
  bill.scale_out = sum;
}

}  // namespace

Bill bill_of(const Fabric& fabric, const Catalogue& catalogue) {
  Bill bill{.scale_out = {"scale-out"}, .scale_up = {"scale-up"}};
  for (const NodeRange& range : fabric.node_ranges()) {
    RoleCount count(fabric, catalogue, range.role != fabric.range_of(0).role);
    for (Node node = range.first; node < range.first + range.count; ++node) count.add_node(node, bill.scale_up);
    if (count.is_empty()) continue;
    const auto line = std::ranges::find(bill.by_role, range.role, &BillLine::name);
    count.add_to(line != bill.by_role.end() ? *line : bill.by_role.emplace_back(BillLine{std::string(range.role)}));
    count.add_to(bill.scale_out);
  }
  if (fabric.blueprint().is_direct_connect()) count_direct_connect(fabric.blueprint(), catalogue, bill);
  return bill;
}

}  // namespace podsim
