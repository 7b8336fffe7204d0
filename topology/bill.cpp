#include "topology/bill.h"

#include <algorithm>

namespace podsim {
namespace {

// Assumed, after Wang et al. (arXiv 2307.12169), for a link of 400 Gb/s.
constexpr Bandwidth priced_rate{50e9};
constexpr double usual_port_usd = 700;
constexpr double usual_port_watts = 18;
constexpr double usual_transceiver_usd = 200;
constexpr double usual_transceiver_watts = 9;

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
    for (std::size_t kind = 0; kind < ports_.size(); ++kind)
      buy(ports_[kind], cables_[kind], fabric_.kinds()[kind].cable.bandwidth, line);
    buy(idle_ports_, 0, fabric_.cable(Tier::scale_out).bandwidth, line);
  }

  bool is_empty() const {
    return switches_ == 0 && std::ranges::all_of(cables_, [](std::uint64_t cables) { return cables == 0; });
  }

 private:
  void buy(std::uint64_t ports, std::uint64_t cables, Bandwidth rate, BillLine& line) const {
    const double scale = catalogue_.port_rate.value_or(rate).bytes_per_second / priced_rate.bytes_per_second;
    const auto total = [scale](std::uint64_t count, std::optional<double> given, double usual) {
      return static_cast<double>(count) * given.value_or(usual * scale);
    };
    line.ports += ports;
    line.cables += cables;
    line.transceivers += 2 * cables;
    line.usd += total(ports, catalogue_.switch_port_usd, usual_port_usd) +
                total(2 * cables, catalogue_.transceiver_usd, usual_transceiver_usd);
    line.watts += total(ports, catalogue_.switch_port_watts, usual_port_watts) +
                  total(2 * cables, catalogue_.transceiver_watts, usual_transceiver_watts);
  }

  const Fabric& fabric_;
  const Catalogue& catalogue_;
  bool are_switches_;
  std::uint64_t switches_ = 0;
  std::uint64_t idle_ports_ = 0;
  std::vector<std::uint64_t> ports_;  // in use, by kind of link, as is the next
  std::vector<std::uint64_t> cables_;
};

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
  return bill;
}

}  // namespace podsim
