// The registry of algorithms. Each is a pure function from one group's layout and a size to a program, in one file
// under algorithms/.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "collectives/grouping.h"
#include "collectives/program.h"

namespace podsim {

/// The software that runs collectives on a system.
struct Library {
  Time launch_latency;
  Time step_latency;
  bool one_ring = false;                // in rank order, rather than enough to use every port
  std::vector<std::string> algorithms;  // those that `auto` may choose
};

struct Request {
  const Layout& layout;
  const Library& library;
  Bytes size;
};

struct Algorithm {
  std::string_view name;
  Collective collective;

  /// Called with at least two ranks and one byte.
  Program (*build)(const Request&);

  /// Why it cannot run on a layout, or nothing if it can. Null if it runs anywhere.
  std::string_view (*obstacle)(const Layout&) = nullptr;
};

/// Where two are equally fast, `auto` takes the earlier.
std::span<const Algorithm> algorithms();

/// Each name once.
Names algorithm_names();

/// A grouping with its layouts, which take time to find.
struct Groups {
  Groups(const Blueprint& blueprint, Grouping all) : grouping(all), sorts(lay_out_groups(blueprint, all)) {}

  Grouping grouping;
  std::vector<LikeGroups> sorts;
};

std::string_view obstacle_to(const Algorithm& algorithm, const Groups& groups);

/// The program of all groups, with the library's costs. With groups of one or no bytes it is empty and takes no time.
Program build_program(const Algorithm& algorithm, const Groups& groups, const Library& library, Bytes size);

Algorithm ring_all_reduce();
Algorithm torus_all_reduce();
Algorithm hierarchical_all_reduce();
Algorithm direct_all_to_all();

}  // namespace podsim
