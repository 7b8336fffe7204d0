// NCCL's estimate of a collective's time, latency + size / rate, by which it picks an algorithm and a protocol without
// trying any. The formulas are those of NCCL 2.30's src/graph/tuning.cc, and docs/library.md sets them out. An estimate
// only decides the choice; the engines give the time.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "collectives/library_parameters.h"

namespace podsim {

/// The numbers in a library's estimates. Each has a key in [library.estimates].
struct Estimates {
  template <typename Value>
  using ByProtocol = std::array<Value, 3>;     // for LL, LL128 and Simple
  using ByDomains = std::array<Bandwidth, 3>;  // for one domain, two, and more

  struct Latencies {
    ByProtocol<Time> base;
    ByProtocol<Time> hop;      // inside a domain
    ByProtocol<Time> network;  // a hop between domains
  };

  /// Reduction in the switches (NVLS).
  struct InSwitch {
    Time base_latency;
    Time network_latency;
    Bandwidth rate;  // of all paths through a domain's switches; zero if the library has no estimate for them
    double efficiency = 1;
    std::array<Bandwidth, 2> path_rate{};  // a chip's limit across two domains, and across more; zero for none
    bool uses_tree_factors = false;        // whether Simple's tree factors apply across domains
  };

  struct Pat {
    Time base_latency;
    Time network_latency;  // for each doubling of the domains
    Time rank_latency;     // for each rank
  };

  std::uint32_t paths = 1;      // that the library finds through one domain
  Bandwidth path_rate;          // of each of those paths
  Bandwidth nic_rate;           // what the library expects of one chip's NIC; zero for no limit
  double network_headroom = 1;  // paths between domains carry at most this multiple of the paths through one
  Time nic_latency;             // that the NIC declares
  Time host_latency;            // the least that a ring's hop costs once the ring crosses domains
  ByDomains ll_rate{};          // LL's limit on all paths together

  Latencies ring;
  Bandwidth ring_ll128_path_rate;

  Latencies tree;
  ByDomains tree_path_rate{};
  ByDomains tree_ll128_path_rate{};
  double tree_network_share = 1;                 // of its rate, that a tree keeps across domains
  ByProtocol<std::vector<double>> tree_factors;  // on the rate, for each doubling of the size from 64 B; 1 beyond

  InSwitch in_switch;
  Pat pat;

  /// Calls of up to this size inside one domain take `direct` without an estimate, like RCCL's one-step kernels.
  Bytes direct_limit;
};

/// All that an estimate knows of a call.
struct EstimatedCall {
  Collective collective = Collective::all_reduce;
  Bytes size;
  std::uint32_t ranks = 1;    // of one group
  std::uint32_t domains = 1;  // that the group spans
};

/// Returns the estimate in seconds, or nothing if the library has none for this algorithm and protocol on this call.
std::optional<double> estimate_s(const Estimates& estimates, const EstimatedCall& call, std::string_view algorithm,
                                 ProtocolId protocol);

}  // namespace podsim
