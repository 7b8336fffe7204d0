// A synthesised schedule as messages of whole chunks, each with the hops that it makes between ranks. Equal trees or
// paths carry consecutive chunks, so that one message can take several.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/synthesis/schedule.h"
#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// The trees or paths of a schedule, in the ranks of the file, with the equal ones merged.
struct MergedSchedule {
  /// `rank_of` gives the rank in the file of each of the schedule's positions.
  MergedSchedule(const Schedule& schedule, const std::vector<std::uint32_t>& rank_of);

  /// One tree or path, and the consecutive pieces of a share that follow it.
  struct Route {
    std::uint32_t first_piece = 0;
    std::uint32_t pieces = 0;
    std::vector<std::uint32_t> ranks;    // the root or source first, and each other rank after its parent
    std::vector<std::uint32_t> parents;  // by index into `ranks`: the index of its parent
  };

  Collective collective;
  std::uint32_t ranks;
  std::uint32_t pieces;  // of a share; the schedule's, divided by any factor that all routes have in common
  std::vector<Route> routes;
};

/// How finely a schedule is cut.
struct Grain {
  std::uint32_t chunks_per_piece = 1;
  std::uint32_t chunks_per_message = 1;  // at most
};

/// One message's chunks on one rank.
struct Holding {
  std::uint32_t rank = 0;
  ChunkAddress own;        // where they are before the rank receives anything, if it has them
  ChunkAddress target;     // where the rank puts what it receives
  bool is_copied = false;  // `own` is in the output, once the rank has copied its share there
};

/// One message on one connection.
struct Hop {
  std::uint32_t from = 0;  // an index into SendGraph::holdings, as is the next
  std::uint32_t to = 0;
  std::uint32_t count = 0;  // of chunks
  bool adds = false;        // whether the receiver adds the chunks to its own

  // A hop may start once all hops have arrived whose `output` is its `input`. Both are below twice the holdings.
  std::uint32_t input = 0;
  std::uint32_t output = 0;

  double progress = 0;  // the share of its route's chunks that this message and the earlier ones hold
};

struct SendGraph {
  Collective collective = Collective::all_gather;
  std::uint32_t share = 0;             // the chunks of a rank's share, or of the whole buffer in a broadcast
  std::vector<std::uint32_t> scratch;  // by rank: the chunks of its scratch buffer
  std::vector<Holding> holdings;
  std::vector<Hop> hops;            // each after those that it waits for
  std::uint32_t most_messages = 1;  // on one route

  std::uint32_t ranks() const { return static_cast<std::uint32_t>(scratch.size()); }

  /// The chunks in the larger of the input and the output.
  std::uint32_t chunks() const { return collective == Collective::broadcast ? share : share * ranks(); }
};

/// Returns how many hops `send_graph` would list.
std::uint64_t count_hops(const MergedSchedule& schedule, Grain grain);

SendGraph send_graph(const MergedSchedule& schedule, Grain grain);

}  // namespace podsim::msccl
