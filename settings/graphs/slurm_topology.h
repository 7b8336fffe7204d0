// Reads Slurm's topology.conf: a hierarchy of switches over nodes, blocks of nodes, or both.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "topology/imported/switch_tree.h"

namespace podsim {

struct SlurmTopology {
  static constexpr std::uint32_t no_block = ~0U;

  /// A server, or a tray of a rack.
  struct Host {
    std::string name;
    std::size_t line = 0;               // where it is first named
    std::vector<std::uint32_t> leaves;  // indices of `switches`, in the file's order
    std::uint32_t block = no_block;     // an index of `blocks`
    std::uint32_t place = 0;            // among the nodes of its block
  };
  /// The nodes of one scale-up domain.
  struct Block {
    std::string name;
    std::size_t line = 0;
    std::uint32_t nodes = 0;
  };

  std::vector<Host> nodes;  // in the order in which the file first names them
  std::unordered_map<std::string, std::uint32_t> node_named;
  std::vector<TreeSwitch> switches;  // by level, and then in the file's order
  std::vector<Block> blocks;
  std::uint32_t block_size = 0;  // the nodes of a full block: the first of BlockSizes, or else the most in any block
  std::string text;              // the file without its comments, which gives the same topology
  std::vector<std::string> warnings;
};

/// Throws an InputError that starts with `name` and the line.
SlurmTopology parse_slurm_topology(std::string_view text, const std::string& name);

}  // namespace podsim
