// The parameters of a system's collective library, such as NCCL: its protocols and its software costs. docs/systems.md
// describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"
#include "topology/link.h"

namespace podsim {

struct Estimates;

/// A set of protocols that an algorithm can use: those of rings and trees (`chained`), of sends and receives, or of
/// in-switch reduction.
enum class ProtocolFamily : std::uint8_t { chained, point_to_point, in_switch };

/// What is fixed about a protocol on every system.
struct ProtocolKind {
  std::string_view name;
  ProtocolFamily family;
  double payload_share;  // the share of each message that is payload; the rest is flags

  // The rest matters only to a library with channels (channels.h).
  std::uint64_t least_channel_bytes;  // a call drops channels until each has this many bytes
  std::uint64_t slot;                 // the most payload that a channel of a pipeline sends in one step
  std::uint64_t least_chunk;          // a small call's chunks are less than a slot, but no less than this,
  std::uint32_t least_chunks;         // so that each channel has this many to pipeline
  std::uint32_t network_trips;        // 2 if a step across the network also waits for the NIC to flush its writes
};

/// NCCL's three protocols, followed by Simple as NCCL uses it for sends and receives and for in-switch reduction.
inline constexpr std::array protocol_kinds{
    ProtocolKind{"ll", ProtocolFamily::chained, 0.5, 4 << 10, 32 << 10, 32 << 10, 4, 1},
    ProtocolKind{"ll128", ProtocolFamily::chained, 120.0 / 128, 5 << 10, 576'000, 32 << 10, 4, 1},
    ProtocolKind{"simple", ProtocolFamily::chained, 1, 32 << 10, 512 << 10, 32 << 10, 4, 2},
    ProtocolKind{"p2p", ProtocolFamily::point_to_point, 1, 32 << 10, 512 << 10, 32 << 10, 4, 1},
    ProtocolKind{"nvls", ProtocolFamily::in_switch, 1, 8 << 10, 64 << 10, 8 << 10, 8, 2}};

/// The costs of one protocol on one system. Its latencies add to those of LibraryParameters.
struct Protocol {
  Time launch_latency;          // paid once for each collective
  Time network_launch_latency;  // paid as well by a collective that crosses domains

  std::array<Time, tiers> step_latency{};  // paid before each round of sends, by the tier that the sends take

  /// The rate at which a chip can feed all its links together, flags included: first for a collective within one
  /// domain, and then for one across several. Zero means no limit.
  std::array<Bandwidth, tiers> send_rate{};

  /// The rate of one channel, flags included: at which it copies, and then at which it feeds a NIC. Zero means no
  /// limit.
  std::array<Bandwidth, tiers> channel_rate{};
};

/// An index into protocol_kinds, or nothing for a library without protocols.
using ProtocolId = std::optional<std::size_t>;

/// The costs of the kernels that dispatch and combine tokens, which take the place of all the library's others.
struct ExpertKernels {
  Time launch_latency;   // paid once for each call
  Time network_latency;  // paid by the hop that crosses domains, on top of its links
  Time peer_latency;     // paid by that hop for each rank in another domain that a rank sends to
  Bandwidth send_rate;   // at which a chip feeds its links; zero for no limit
  double nic_share = 1;  // the share of a NIC's rate that messages of single tokens reach
};

/// The costs that all protocols share, and the library's habits.
struct LibraryParameters {
  Time launch_latency;                  // paid once for each collective
  Time step_latency;                    // paid before each round of sends
  Time peer_latency;                    // paid at launch for each of Program::scale_out_peers
  Bandwidth copy_rate;                  // at which a rank copies its own piece; zero if that is free
  Bandwidth in_switch_rate;             // at which switches produce one group's sums; zero for no limit
  Bytes chunk{32768};                   // the largest message in a ring, tree or in-switch pipeline
  Bytes p2p_ll_limit;                   // the largest point-to-point message that may use LL inside one domain
  bool one_ring = false;                // use one ring in rank order, rather than enough rings for every port
  bool rings_both_ways = false;         // half of the data goes round the rings backwards
  bool chained_trees = false;           // a tree is a chain inside a domain even if there is only one domain
  Time network_latency;                 // added to each step across the network, for its NICs and their software
  std::uint32_t channels = 0;           // of a call in one domain; zero for a library without the model of channels.h
  std::uint32_t channels_per_nic = 2;   // of a call across domains, up to `channels` in all
  Bandwidth nic_rate;                   // what one chip's NIC can carry
  std::uint32_t pxn_chips = 0;          // the chips of a host, among which PXN relays; zero for the whole domain
  bool halves_between_domains = false;  // `hierarchical` crosses domains by halving-doubling, rather than by rings
  std::shared_ptr<const Estimates> estimates;  // by which `auto` chooses; null if it takes the fastest
  std::vector<std::string> algorithms;         // those that `auto` may choose, as NAME or COLLECTIVE:NAME
  std::array<std::optional<Protocol>, protocol_kinds.size()> protocols;  // by ProtocolId; empty if not offered
  ExpertKernels experts;
};

}  // namespace podsim
