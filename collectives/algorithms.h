// The registry of collective algorithms. Each is a pure function from one group's layout and a size to a program, in
// one file under algorithms/.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "collectives/grouping.h"
#include "collectives/library_parameters.h"
#include "collectives/program.h"
#include "core/names.h"

namespace podsim {

/// What an algorithm is asked to build: one collective, for one group whose members are numbered from 0.
struct Request {
  Collective collective;
  const GroupLayout& layout;
  const LibraryParameters& library;
  Bytes size;  // a rank's whole buffer, as in nccl-tests
  ProtocolId protocol;
};

/// One entry of the registry: a named algorithm for one collective.
struct Algorithm {
  std::string_view name;  // as given to --algorithm
  Collective collective;

  /// Builds the group's program, without software costs. It is called with at least two ranks and one byte.
  /// Null for dispatch and combine, whose programs expert_exchange.h builds.
  Program (*build)(const Request&);

  /// Returns why the algorithm cannot run on a layout, or an empty string if it can. Null if it runs on every layout.
  std::string_view (*unsupported_reason)(const GroupLayout&) = nullptr;

  ProtocolFamily family = ProtocolFamily::chained;  // the protocols that it can use
  bool simple_only = false;                         // whether it uses only Simple of that family, and never LL or LL128

  /// Whether NAME alone in library.algorithms offers it. If not, the list must have COLLECTIVE:NAME, so a system that
  /// lists plain names, or none, never chooses it.
  bool offered_by_plain_name = true;
};

/// Every entry of the registry. Where two are equally fast, `auto` takes the earlier.
std::span<const Algorithm> algorithms();

/// The names in the registry, each once.
Names algorithm_names();

/// The entry with this name and collective. Throws std::logic_error if there is none.
const Algorithm& algorithm_named(std::string_view name, Collective collective);

// Each of these returns one file's entries for the registry, one for each algorithm and collective.
std::vector<Algorithm> ring_algorithms();
std::vector<Algorithm> torus_algorithms();
std::vector<Algorithm> hierarchical_algorithms();
std::vector<Algorithm> direct_algorithms();
std::vector<Algorithm> halving_doubling_algorithms();
std::vector<Algorithm> tree_algorithms();
std::vector<Algorithm> in_switch_algorithms();
std::vector<Algorithm> in_switch_phase_algorithms();
std::vector<Algorithm> pxn_algorithms();
std::vector<Algorithm> pat_algorithms();
std::vector<Algorithm> expert_algorithms();

}  // namespace podsim
