// What a system's networks are made of, before a rank count sizes them. docs/systems.md describes each field.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/units.h"
#include "topology/shape.h"

namespace podsim {

/// One cable, one way.
struct Cable {
  Bandwidth bandwidth;  // nominal
  Time latency;
  double efficiency = 1;
  Bytes packet{4096};  // the largest payload
  Bytes header;
  std::uint32_t credits = 0;  // packets that the far end can hold; 0 sizes it from the round trip
};

/// Which tori a domain can form.
struct SliceRules {
  std::uint32_t axes = 0;     // 0: any
  std::vector<Shape> shapes;  // with no cube either, any shape is legal
  std::optional<Shape> cube;  // whole cubes make legal shapes, and only those wrap
  std::uint32_t wrap_from = 3;
  std::vector<bool> wrap;  // by axis; true where absent
};

/// The optical circuit switches that join a pod's cubes.
struct OpticalSwitches {
  std::uint32_t ports = 0;
  std::uint32_t spare_ports = 0;
  Time reconfigure_time;
  std::uint32_t chips_per_host = 1;
};

struct ScaleUp {
  std::string kind;
  Cable cable;
  std::uint32_t chips = 0;  // in the largest domain; 0: no limit
  std::uint32_t switches = 1;
  std::uint32_t links = 1;  // cables from a chip to all its switches, or to one neighbour
  std::uint32_t server_chips = 4;
  bool switches_reduce = false;
  SliceRules slices;
  std::vector<double> axis_rates;  // by axis or kind of link, as a share of the bandwidth; 1 where absent
  std::optional<OpticalSwitches> ocs;
};

/// Zhu et al., SIGCOMM 2015, whose symbols are on the right.
struct Dcqcn {
  Bytes k_min;                       // Kmin
  Bytes k_max;                       // Kmax
  double p_max = 0;                  // Pmax
  double gain = 0;                   // g
  Time notify_interval;              // N
  Time alpha_interval;               // K
  Time increase_interval;            // T
  Bytes increase_bytes;              // B; zero to leave it out
  std::uint32_t recovery_steps = 0;  // F
  Bandwidth additive_increase;       // Rai
  Bandwidth hyper_increase;          // Rhai
  Bandwidth min_rate;
};

enum class FlowControl : std::uint8_t { credits, pfc, none };

/// What only the packet engine sees of a scale-out network.
struct Roce {
  FlowControl flow_control = FlowControl::credits;
  std::optional<Bytes> switch_buffer;
  std::optional<Bytes> headroom;
  double pause_share = 0.125;
  std::optional<Bytes> xoff;
  std::optional<Bytes> xon;
  Time pause_response;
  double loss_rate = 0;
  std::uint32_t ack_interval = 1;
  Time retransmit_timeout;
  std::optional<Dcqcn> dcqcn;
};

struct ScaleOut {
  std::string kind = "clos";
  Cable cable;
  std::uint32_t rails = 1;           // 1 is top-of-rack; 0 is one for each chip of a domain
  std::uint32_t ports = 64;          // of a switch; 0: no limit
  std::uint32_t chips_per_leaf = 0;  // 0: half the ports
  std::uint32_t leaves_per_pod = 0;  // 0: half the ports, once two tiers are too few
  double oversubscription = 1;
  double core_oversubscription = 1;
  bool spray = false;
  std::uint32_t queue_pairs = 1;
  std::uint32_t planes = 1;  // parallel networks, always striped together
  Roce roce;
};

struct ImportedGraph;

struct Hardware {
  std::optional<ScaleUp> scale_up;
  std::optional<ScaleOut> scale_out;
  std::shared_ptr<const ImportedGraph> graph;  // if set, it decides the wiring, and each link's rate and latency
};

}  // namespace podsim
