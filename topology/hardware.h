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

/// The properties of one cable, in one direction.
struct Cable {
  Bandwidth bandwidth;  // nominal
  Time latency;
  double efficiency = 1;      // the share of the bandwidth that packets can use
  Bytes packet{4096};         // the largest payload
  Bytes header;               // added to each packet
  std::uint32_t credits = 0;  // packets that the far end can hold; 0 sizes it from the round trip
};

/// The rules for which tori (slices) a domain can form.
struct SliceRules {
  std::uint32_t axes = 0;       // the most axes that a shape may have; 0 is no limit
  std::vector<Shape> shapes;    // the legal shapes; with none and no cube, any shape is legal
  std::optional<Shape> cube;    // if set, shapes of whole cubes are legal too, and only those wrap
  std::uint32_t wrap_from = 3;  // the shortest side that wraps round
  std::vector<bool> wrap;       // whether each axis may wrap; true where absent
};

/// The optical circuit switches that join a pod's cubes.
struct OpticalSwitches {
  std::uint32_t ports = 0;  // of each switch, the spare ones included
  std::uint32_t spare_ports = 0;
  Time reconfigure_time;
  std::uint32_t chips_per_host = 1;  // a failed host takes its whole cube down
};

/// The network within a domain.
struct ScaleUp {
  std::string kind;  // the name of a generator in scale_up/registry.h
  Cable cable;
  std::uint32_t chips = 0;         // in the largest domain; 0: no limit
  std::uint32_t switches = 1;      // the parallel switches of a switched domain
  std::uint32_t links = 1;         // cables from a chip to all its switches, or to one neighbour
  std::uint32_t server_chips = 4;  // the chips on one server switch of a twin-switched domain
  bool switches_reduce = false;    // whether the switches can reduce and multicast
  SliceRules slices;
  std::vector<double> axis_rates;  // by axis or kind of link, as a share of the bandwidth; 1 where absent
  std::optional<OpticalSwitches> ocs;
};

/// The parameters of DCQCN congestion control. The symbols on the right are those of Zhu et al., SIGCOMM 2015.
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

/// How a scale-out link keeps the buffer at its far end from overflowing. With `none`, packets are dropped.
enum class FlowControl : std::uint8_t { credits, pfc, none };

/// The buffers, flow control and transport of a scale-out network. Only the packet engine models them.
struct Roce {
  FlowControl flow_control = FlowControl::credits;
  std::optional<Bytes> switch_buffer;  // shared by the ports of one switch
  std::optional<Bytes> headroom;       // kept for each port, for packets that arrive after a PFC pause
  double pause_share = 0.125;          // a port pauses when it holds this share of the free buffer
  std::optional<Bytes> xoff;           // a fixed threshold for the pause instead
  std::optional<Bytes> xon;            // the threshold at which the sender resumes
  Time pause_response;                 // the time that a sender takes to act on a pause
  double loss_rate = 0;                // the chance that a link loses a packet
  std::uint32_t ack_interval = 1;      // in packets
  Time retransmit_timeout;
  std::optional<Dcqcn> dcqcn;  // absent if there is no congestion control
};

/// The Ultra Ethernet transport. It replaces all of Roce but the loss rate, and derives its other parameters from the
/// network's round trip.
struct UltraEthernet {
  bool trimming = true;  // whether a switch forwards the header of a packet that does not fit
};

/// How packets are spread over equal paths: by ECMP's hash of the connection, evenly, by the switches' queues, or by
/// the sender's reuse of paths that were not congested (REPS).
enum class Balancing : std::uint8_t { ecmp, spray, adaptive, reps };

struct CircuitPlan;

/// The blocks of a direct-connect network, and the optical switches that join them.
struct DirectConnect {
  std::uint32_t chips_per_block = 0;  // 0: as many whole domains as 512 chips hold, and at least one
  std::uint32_t ports_per_block = 0;  // on the optical switches; 0: one for each chip
  std::uint32_t ocs_ports = 136;      // of each optical switch
  bool transit = true;                // whether traffic may pass through one other block
  bool engineered = false;            // whether each row gets the circuits that suit its traffic
  // The circuits and the paths' weights (circuit_plan.h). Null for even circuits that know no traffic.
  std::shared_ptr<const CircuitPlan> plan;
};

/// The network between domains.
struct ScaleOut {
  std::string kind = "clos";  // the name of a generator in scale_out/registry.h
  Cable cable;
  std::uint32_t rails = 1;           // 1 is top-of-rack; 0 is one for each chip of a domain
  bool rail_only = false;            // whether each rail is a network of its own
  bool relay = false;                // whether a chip with a dead NIC uses that of another chip of its domain
  std::uint32_t ports = 64;          // of a switch; 0: no limit
  std::uint32_t chips_per_leaf = 0;  // 0: half the ports
  std::uint32_t leaves_per_pod = 0;  // 0: half the ports, once two tiers are too few
  double oversubscription = 1;       // a leaf's bandwidth down divided by its bandwidth up
  double core_oversubscription = 1;  // the same ratio for a spine
  Balancing balancing = Balancing::ecmp;
  std::uint32_t queue_pairs = 1;  // of each connection; ECMP hashes each one separately
  std::uint32_t planes = 1;       // parallel networks, with a port of each NIC in each
  Roce roce;
  std::optional<UltraEthernet> ultra_ethernet;  // absent if the transport is RoCE
  DirectConnect direct_connect;                 // read only by the generator of that name

  FlowControl flow_control() const { return ultra_ethernet ? FlowControl::none : roce.flow_control; }

  /// Whether one connection's packets take many paths.
  bool sprays() const { return balancing != Balancing::ecmp; }
  /// Whether traffic moves off slow paths.
  bool adapts() const { return balancing == Balancing::adaptive || balancing == Balancing::reps; }
};

struct ImportedGraph;

/// The networks of a system. It has at least one.
struct Hardware {
  std::optional<ScaleUp> scale_up;
  std::optional<ScaleOut> scale_out;
  std::shared_ptr<const ImportedGraph> graph;  // if set, it decides the wiring, and each link's rate and latency
};

}  // namespace podsim
