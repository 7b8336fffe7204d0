// Which blocks each optical switch joins, while circuits are being placed. Ports are only counted here.
//
// A new circuit (u, v) may find a free port of u only on switch a, and one of v only on b. It then goes on a, and a
// chain of circuits changes sides: one of v's moves from a to b, one of its other block's from b to a, and so on until
// a block has room. If a block has an even number of ports on each switch, such a chain always exists. To see that,
// direct each switch's circuits so that a block has as many in as out, and apply König's proof for bipartite graphs.
#pragma once

#include <cstdint>
#include <vector>

namespace podsim {

class SwitchMatchings {
 public:
  using Peers = std::vector<std::uint32_t>;  // the other block of each of one block's circuits on one switch

  /// `shares` has, by switch, the ports that each block has there.
  SwitchMatchings(std::uint32_t blocks, std::vector<std::uint32_t> shares);

  std::uint32_t switches() const { return static_cast<std::uint32_t>(shares_.size()); }
  const Peers& peers(std::uint32_t ocs, std::uint32_t block) const { return peers_[ocs][block]; }
  bool has_room(std::uint32_t ocs, std::uint32_t block) const { return peers(ocs, block).size() < shares_[ocs]; }

  void connect(std::uint32_t ocs, std::uint32_t one, std::uint32_t other);
  void disconnect(std::uint32_t ocs, std::uint32_t one, std::uint32_t other);

  /// Adds a circuit between two blocks that each have a free port, and moves others if it must. Returns false, with
  /// nothing changed, if it finds no way.
  bool insert(std::uint32_t one, std::uint32_t other);

 private:
  using Graph = std::vector<Peers>;  // by block

  /// Returns the first few switches on which the block has room.
  std::vector<std::uint32_t> open_switches(std::uint32_t block) const;

  bool insert_by_any_chain(std::uint32_t one, std::uint32_t other);

  /// Searches breadth first for a chain that leaves switch `a` along `on_a`, and switch `b` along `on_b`.
  bool insert_by_chain(std::uint32_t one, std::uint32_t other, std::uint32_t a, std::uint32_t b, const Graph& on_a,
                       const Graph& on_b);

  std::vector<std::uint32_t> shares_;
  std::vector<Graph> peers_;  // by switch
};

}  // namespace podsim
