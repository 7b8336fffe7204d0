// How NCCL spreads a collective over its channels, and what that costs. A channel is one thread block with its own ring
// or tree. It copies at a limited rate, and passes data on one slot at a time. docs/library.md describes the model.
//
// A team of a stage stands for all the channels that follow the same path, so the model costs the engines nothing: it
// gives each connection a rate, and each pipeline a chunk. A library without `channels` has neither limit.
#pragma once

#include <cstdint>

#include "collectives/algorithms.h"
#include "collectives/program.h"

namespace podsim {

/// The channels that one call of a ring, tree or in-switch algorithm runs on.
class Channels {
 public:
  /// `ranks_sharing` is how many ranks must each get a least share of a channel's bytes, or 1 if that does not matter.
  explicit Channels(const Request& request, std::uint32_t ranks_sharing = 1);

  /// Returns how many paths the call uses if each carries `teams_per_path` teams. Without the model, that is
  /// `otherwise`.
  std::uint64_t paths(std::uint32_t teams_per_path, std::uint64_t otherwise) const;

  /// Returns the most that a pipeline's connection sends in one round, if the call has `teams` teams that each move
  /// `team_bytes`.
  Bytes chunk(double teams, Bytes team_bytes) const;

  /// Returns the rate of each connection, by tier, if the channels are shared evenly among `teams` teams.
  ConnectionRates rates(double teams) const;

  /// Returns the rate of each of that many connections, if a chip's channels serve them in turn at its send rate.
  Bandwidth share_of_send_rate(std::uint32_t connections) const;

  /// Lowers the network rate of a tree's connections. A NIC serves a node's parent and two children in turn.
  void share_nic_in_tree(ConnectionRates& rates) const;

  /// Lowers a stage's network rate to one message for each gap that the NIC's proxy needs between two.
  void limit_message_rate(Stage& stage) const;

 private:
  /// Returns one team's share of the channels, which is a fraction where there are more NICs than channels.
  double of_a_team(double teams) const;

  const Request& request_;
  std::uint32_t available_ = 0;  // zero for a library without the model
  std::uint32_t active_ = 0;     // those that the call is large enough to use
};

/// Returns how many channels one peer's sends get within a domain, for messages of that size among that many ranks.
std::uint32_t peer_channels_in_domain(std::uint32_t ranks, Bytes message);

/// Returns the rates at which one rank can send messages of that size to one peer, by tier.
ConnectionRates peer_rates(const Request& request, Bytes message);

}  // namespace podsim
