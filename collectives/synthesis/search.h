// A local search for one group's schedule. It keeps its connections on the resources that all groups share.
#pragma once

#include <functional>
#include <memory>

#include "collectives/synthesis/connections.h"
#include "collectives/synthesis/schedule.h"

namespace podsim::synthesis {

class Search {
 public:
  Search() = default;
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  virtual ~Search() = default;

  /// Tries once to move each piece to cheaper connections. It asks `may_go_on` now and then, and stops if that is
  /// false.
  virtual void improve(const std::function<bool()>& may_go_on) = 0;

  /// Cuts each piece into two that follow the same connections. The caller doubles the loads.
  virtual void double_pieces() = 0;

  virtual Schedule schedule() const = 0;
};

/// Each starts with one piece, and throws a RunError if no relays can join the members. `root` is a broadcast's.
std::unique_ptr<Search> make_tree_search(Connections connections, Resources& resources, Collective collective,
                                         Position root);
std::unique_ptr<Search> make_path_search(Connections connections, Resources& resources);

}  // namespace podsim::synthesis
