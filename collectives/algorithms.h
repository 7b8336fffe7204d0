// The registry of algorithms. Each is a pure function from one group's layout and a size to a program, in one file
// under algorithms/.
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

struct Request {
  Collective collective;
  const GroupLayout& layout;
  const LibraryParameters& library;
  Bytes size;
};

struct Algorithm {
  std::string_view name;
  Collective collective;

  /// Called with at least two ranks and one byte.
  Program (*build)(const Request&);

  /// Why it cannot run on a layout, or nothing if it can. Null if it runs anywhere.
  std::string_view (*unsupported_reason)(const GroupLayout&) = nullptr;

  ProtocolFamily family = ProtocolFamily::chained;
};

/// Where two are equally fast, `auto` takes the earlier.
std::span<const Algorithm> algorithms();

/// Each name once.
Names algorithm_names();

/// Throws std::logic_error if there is none.
const Algorithm& algorithm_named(std::string_view name, Collective collective);

// Each returns the algorithm's entries, one for each collective that it runs.
std::vector<Algorithm> ring_algorithms();
std::vector<Algorithm> torus_algorithms();
std::vector<Algorithm> hierarchical_algorithms();
std::vector<Algorithm> direct_algorithms();
std::vector<Algorithm> halving_doubling_algorithms();
std::vector<Algorithm> tree_algorithms();
std::vector<Algorithm> in_switch_algorithms();
std::vector<Algorithm> pxn_algorithms();

}  // namespace podsim
