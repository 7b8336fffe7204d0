// From an algorithm and a protocol to the program of all groups, with the library's costs.
#pragma once

#include <string_view>
#include <vector>

#include "collectives/algorithms.h"

namespace podsim {

/// A grouping with its layouts, which take time to find.
struct Groups {
  Groups(const Blueprint& blueprint, Grouping all);

  /// Gives each group stages of its own, so that what holds up one does not hold up those that sit alike.
  void set_apart();

  Grouping grouping;
  std::vector<LikeGroups> by_layout;
  bool span_domains = false;
};

struct Choice {
  const Algorithm* algorithm = nullptr;
  ProtocolId protocol;

  auto operator<=>(const Choice&) const = default;
};

/// Whether it must follow the ranks' own order, rather than one that the library chooses.
bool keeps_rank_order(const Algorithm& algorithm, const LibraryParameters& library);

std::string_view why_unsupported(const Algorithm& algorithm, const Groups& groups);

/// At least one.
std::vector<ProtocolId> protocols_for(const Algorithm& algorithm, const LibraryParameters& library,
                                      const Groups& groups, Bytes size);

Bytes with_flags(Bytes payload, ProtocolId protocol);

/// Adds the launch, each send's software and the protocol's flags. `copied` is what a rank copies for itself.
void add_costs(ProtocolId id, const LibraryParameters& library, Bytes copied, Tier widest, Program& program);

/// With groups of one or no bytes it is empty and takes no time.
Program build_program(const Choice& choice, const Groups& groups, const LibraryParameters& library, Bytes size);

}  // namespace podsim
