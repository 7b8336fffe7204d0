// The constants are NCCL 2.30's, from src/enqueue.cc, src/init.cc and src/graph/paths.cc.
#include "collectives/channels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace podsim {
namespace {

/// A call across domains has at least this many channels, however few NICs it has.
constexpr std::uint32_t least_network_channels = 4;

/// Sends within a domain share this many channels among their peers.
constexpr std::uint32_t send_channels = 32;

/// A send gets a further channel only for each part of this size.
constexpr std::uint64_t least_send_part = 64 << 10;

/// Within a domain, a send's channels are doubled while each would carry more than this.
constexpr std::uint64_t most_send_part = 16 << 20;

/// NCCL gives a network peer a channel for each 14 GB/s of the NIC.
constexpr double nominal_network_channel_rate = 14e9;

/// The sends to this many peers share one channel.
constexpr std::uint32_t peers_per_channel = 8;

/// The lower of two rates, of which zero is no limit.
Bandwidth lower_limit(Bandwidth one, Bandwidth other) {
  if (one.bytes_per_second == 0 || other.bytes_per_second == 0) return std::max(one, other);
  return std::min(one, other);
}

std::uint32_t available_channels(const Request& request) {
  const LibraryParameters& library = request.library;
  if (!request.protocol) return 0;
  if (request.layout.domains() == 1) return library.channels;
  return std::min(library.channels,
                  std::max(least_network_channels, library.channels_per_nic * request.layout.domain_chips));
}

const Protocol& protocol_of(const Request& request) { return *request.library.protocols.at(*request.protocol); }

ConnectionRates rates_of_channels(const Request& request, double in_domain, double across) {
  const auto& one = protocol_of(request).channel_rate;
  const Bandwidth copying = one[index_of(Tier::scale_up)];
  return {copying * in_domain, lower_limit(copying, one[index_of(Tier::scale_out)]) * across};
}

std::uint32_t parts_of(Bytes message, std::uint64_t part) {
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(ceil_div(message.count, part), 1, send_channels));
}

/// The channels that fill the NIC are halved while all peers' would not fit the call's channels.
std::uint32_t peer_channels_across(const Request& request, Bytes message) {
  const double to_fill_nic = std::ceil(request.library.nic_rate.bytes_per_second / nominal_network_channel_rate);
  std::uint32_t channels = std::bit_ceil(static_cast<std::uint32_t>(std::clamp<double>(to_fill_nic, 1, send_channels)));
  const std::uint32_t peer_groups = ceil_div(request.layout.chips, peers_per_channel);
  while (channels > 1 && channels * peer_groups > std::bit_ceil(available_channels(request))) channels /= 2;
  return std::min(channels, parts_of(message, least_send_part));
}

}  // namespace

Channels::Channels(const Request& request, std::uint32_t ranks_sharing)
    : request_(request), available_(available_channels(request)) {
  if (available_ == 0) return;
  const std::uint64_t least = protocol_kinds.at(*request.protocol).least_channel_bytes * ranks_sharing;
  active_ = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(request.size.count / least, 1, available_));
}

std::uint64_t Channels::paths(std::uint32_t teams_per_path, std::uint64_t otherwise) const {
  if (available_ == 0) return otherwise;
  return active_ == available_ ? std::numeric_limits<std::uint64_t>::max() : active_ / teams_per_path;
}

Bytes Channels::chunk(double teams, Bytes team_bytes) const {
  if (available_ == 0) return request_.library.chunk;
  const ProtocolKind& kind = protocol_kinds.at(*request_.protocol);
  const double channels = of_a_team(teams);
  // Broadcasts that follow one another overlap as they fill the ring, so whole slots would overstate what each costs.
  const std::uint64_t most = request_.collective == Collective::broadcast ? kind.least_chunk : kind.slot;
  const double of_a_channel = std::clamp(team_bytes.real() / channels / kind.least_chunks,
                                         static_cast<double>(kind.least_chunk), static_cast<double>(most));
  return std::min(request_.library.chunk, Bytes{static_cast<std::uint64_t>(channels * of_a_channel)});
}

ConnectionRates Channels::rates(double teams) const {
  if (available_ == 0) return {};
  return rates_of_channels(request_, of_a_team(teams), of_a_team(teams));
}

double Channels::of_a_team(double teams) const {
  // A call that is too small for all channels has one for each team, even where that makes a pair of trees of one.
  return active_ == available_ ? active_ / teams : std::max(1.0, active_ / teams);
}

Bandwidth Channels::share_of_send_rate(std::uint32_t connections) const {
  if (available_ == 0) return {};
  const Tier widest = request_.layout.domains() > 1 ? Tier::scale_out : Tier::scale_up;
  return protocol_of(request_).send_rate[index_of(widest)] * (1.0 / connections);
}

void Channels::share_nic_in_tree(ConnectionRates& rates) const {
  if (available_ == 0 || request_.layout.domains() <= 2) return;
  Bandwidth& across = rates[index_of(Tier::scale_out)];
  across = lower_limit(across, request_.library.nic_rate * (1.0 / 3));
}

void Channels::limit_message_rate(Stage& stage) const {
  // A peer of an all-to-all takes a send and a receive, so one message takes half of its latency.
  const double gap_s = request_.library.peer_latency.seconds() / 2;
  if (available_ == 0 || gap_s == 0) return;
  const double sent = stage.message.real() / protocol_kinds.at(*request_.protocol).payload_share;
  Bandwidth& across = stage.costs.connection_rate[index_of(Tier::scale_out)];
  across = lower_limit(across, {sent / gap_s});
}

std::uint32_t peer_channels_in_domain(std::uint32_t ranks, Bytes message) {
  const std::uint32_t fair = std::max(1U, send_channels / std::bit_ceil(ranks));
  return std::max(std::min(fair, parts_of(message, least_send_part)), std::bit_ceil(parts_of(message, most_send_part)));
}

ConnectionRates peer_rates(const Request& request, Bytes message) {
  if (available_channels(request) == 0) return {};
  const std::uint32_t across = request.layout.domains() > 1 ? peer_channels_across(request, message) : 1;
  return rates_of_channels(request, std::max(across, peer_channels_in_domain(request.layout.chips, message)), across);
}

}  // namespace podsim
