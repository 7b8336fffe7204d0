// Builds the program that all groups run from an algorithm and a protocol, and adds the library's software costs.
#pragma once

#include <string_view>
#include <vector>

#include "collectives/algorithms.h"

namespace podsim {

/// A grouping together with its groups' layouts, which are costly to find.
struct Groups {
  Groups(const Blueprint& blueprint, Grouping all);

  /// Gives each group its own entry in `by_layout`, and so its own stages. A fault that slows one group then does not
  /// slow the others of the same layout.
  void split_by_group();

  Grouping grouping;
  std::vector<GroupsOfLayout> by_layout;  // the groups of one entry share their stages
  bool span_domains = false;              // whether any group has members in more than one domain
  bool apart = false;                     // whether `split_by_group` has been called
  std::uint32_t domain_chips;             // of the fabric's domains
};

/// How a collective is run: an algorithm and a protocol.
struct Choice {
  const Algorithm* algorithm = nullptr;
  ProtocolId protocol;
  const Algorithm* stand_in = nullptr;  // for `optimal`: the library's algorithm that runs instead, as it is faster

  auto operator<=>(const Choice&) const = default;
};

/// Whether the algorithm must visit the ranks in their own order, rather than in one that the library chooses.
bool keeps_rank_order(const Algorithm& algorithm, const LibraryParameters& library);

/// Why the algorithm cannot run on one of the groups, or an empty string if it can run on all.
std::string_view why_unsupported(const Algorithm& algorithm, const Groups& groups);

/// The protocols that the algorithm may use at this size. There is at least one, which may be the empty ProtocolId.
std::vector<ProtocolId> protocols_for(const Algorithm& algorithm, const LibraryParameters& library,
                                      const Groups& groups, Bytes size);

/// The size of a message once the protocol has added its flags to the payload.
Bytes with_flags(Bytes payload, ProtocolId protocol);

/// Adds the launch latency, the software costs of each send and the protocol's flags to a program. `copied` is what a
/// rank copies locally for itself, and `widest` is Tier::scale_out if the collective crosses domains.
void add_costs(ProtocolId id, const LibraryParameters& library, Bytes copied, Tier widest, Program& program);

/// Adds those costs to the program of a collective of `size` on the groups, and names its stages.
void add_call_costs(Collective collective, ProtocolId protocol, const Groups& groups, const LibraryParameters& library,
                    Bytes size, Program& program);

/// The program in which all groups run the collective at once. It is empty if the groups have one rank or `size` is 0.
Program build_program(const Choice& choice, const Groups& groups, const LibraryParameters& library, Bytes size);

}  // namespace podsim
