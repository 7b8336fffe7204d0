// A synthesised schedule: who sends which piece of the buffer to whom. It does not depend on the buffer's size.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/collective.h"

namespace podsim {

/// A member of a group, by its position there (Grouping::member).
using Position = std::uint16_t;

/// One group's schedule. Each rank's share of the buffer, or the root's whole buffer in a broadcast, is cut into
/// `pieces` equal pieces. A piece follows one tree or one path, and all pieces move at once and equally fast.
struct Schedule {
  Collective collective = Collective::all_gather;
  std::uint32_t ranks = 0;
  std::uint32_t pieces = 1;

  /// For all but an all-to-all: by tree, each member's parent. A root is its own parent. Tree t carries piece
  /// t % pieces of the share of member t / pieces, which is its root; a broadcast has only its root's trees. Data goes
  /// from parents to children, sums go from children to parents, and an all-reduce does one after the other.
  std::vector<std::vector<Position>> trees;

  /// For an all-to-all: the members that relay each piece, in order, between its source and its destination.
  std::span<const Position> relays_of(std::uint32_t from, std::uint32_t to, std::uint32_t piece) const {
    const std::size_t path = (std::size_t{from} * ranks + to) * pieces + piece;
    return std::span(relays).subspan(first_relay[path], first_relay[path + 1] - first_relay[path]);
  }
  std::vector<Position> relays;
  std::vector<std::uint32_t> first_relay;  // by source, destination and piece, and one past the last

  /// Returns the number of pieces in the whole buffer.
  std::uint64_t all_pieces() const { return std::uint64_t{pieces} * (moves_whole_buffer(collective) ? 1 : ranks); }

  /// Returns the most connections that a piece passes, one after another.
  std::uint32_t longest_path() const;
};

/// Returns a tree's members, each after its parent.
std::vector<Position> from_the_root(const std::vector<Position>& parents);

}  // namespace podsim
