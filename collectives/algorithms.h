// The registry of algorithms. Each is a pure function from a blueprint and a size to a program, in one file under
// algorithms/. Rank r runs on chip r.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "collectives/program.h"
#include "topology/blueprint.h"

namespace podsim {

/// The software that runs collectives on a system.
struct Library {
  Time launch_latency;
  Time step_latency;
  bool one_ring = false;                // in rank order, rather than enough to use every port
  std::vector<std::string> algorithms;  // those that `auto` may choose
};

struct Request {
  const Blueprint& blueprint;
  const Library& library;
  Bytes size;
};

struct Algorithm {
  std::string_view name;
  Collective collective;

  /// Called with at least two ranks and one byte.
  Program (*build)(const Request&);

  /// Why it cannot run on a fabric, or nothing if it can. Null if it runs anywhere.
  std::string_view (*obstacle)(const Blueprint&) = nullptr;
};

/// Where two are equally fast, `auto` takes the earlier.
std::span<const Algorithm> algorithms();

/// Each name once.
Names algorithm_names();

std::string_view obstacle_to(const Algorithm& algorithm, const Blueprint& blueprint);

/// The program with the library's costs. With one rank or no bytes it is empty and takes no time.
Program build_program(const Algorithm& algorithm, const Request& request);

Algorithm ring_all_reduce();
Algorithm torus_all_reduce();
Algorithm hierarchical_all_reduce();
Algorithm direct_all_to_all();

}  // namespace podsim
