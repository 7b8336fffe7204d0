// The bill of materials of a fabric: what its scale-out network is made of, costs and draws. It is counted from the
// built fabric, so it holds for any generator and for an imported graph. Only a direct-connect network is counted from
// its design, since its graph shows neither the optical switches nor the inside of a block. docs/costs.md describes the
// model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// The parts that a scale-out network is bought from. A price that is absent is in proportion to the link's rate.
struct Catalogue {
  std::optional<double> switch_port_usd;
  std::optional<double> switch_port_watts;
  std::optional<double> transceiver_usd;
  std::optional<double> transceiver_watts;
  std::optional<double> ocs_port_usd;  // of an optical switch, whose price does not depend on the rate
  std::optional<double> ocs_port_watts;
  std::uint32_t switch_ports = 0;  // the ports of a switch, used or not; 0 if it has only those in use
  // The rate of every port, even of an uplink that a generator slows to keep an oversubscription exact. If it is
  // absent, each port has the rate of its own link.
  std::optional<Bandwidth> port_rate;
};

/// The parts of one tier of switches, with the cables that come up to it, or a sum of such lines.
struct BillLine {
  std::string name;  // the role of the switches, such as "leaf"; "chip" for cables between chips
  std::uint64_t switches = 0;
  std::uint64_t ports = 0;
  std::uint64_t cables = 0;
  std::uint64_t transceivers = 0;
  double usd = 0;
  double watts = 0;
};

struct Bill {
  std::vector<BillLine> by_role;  // of the scale-out network, from the chips upwards
  BillLine scale_out;             // their sum
  BillLine scale_up;              // only its switches and cables, since it is bought with the chips
};

/// Counts the fabric as it was designed, dead links included, in one pass over its links.
Bill bill_of(const Fabric& fabric, const Catalogue& catalogue);

}  // namespace podsim
