// Routes an all-to-all's pieces by local search. Each source in turn finds the cheapest paths at the current prices,
// and moves a piece to its new path if that lowers the objective.
#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <utility>

#include "collectives/synthesis/neighbours.h"
#include "collectives/synthesis/search.h"

namespace podsim::synthesis {
namespace {

using Relays = std::vector<Position>;

class PathSearch final : public Search {
 public:
  PathSearch(Connections connections, Resources& resources)
      : connections_(std::move(connections)),
        resources_(resources),
        members_(connections_.members()),
        neighbours_(connections_.router().fabric(), connections_.chips()),
        paths_(std::size_t{members_} * members_),
        previous_(members_) {
    for (Position from = 0; from < members_; ++from) {
      find_fewest_relays(from);
      for (Position to = 0; to < members_; ++to) {
        if (to == from) continue;
        trace(from, to, path_of(from, to, 0));
        relays_ += path_of(from, to, 0).size();
        shift(from, path_of(from, to, 0), to, 1);
      }
    }
  }

  void improve(const std::function<bool()>& may_go_on) override {
    std::vector<Position> order(members_);
    std::iota(order.begin(), order.end(), 0);
    for (std::uint32_t piece = 0; piece < pieces_; ++piece) {
      for (std::size_t left = members_; left > 0 && may_go_on(); --left) {
        std::swap(order[draws_.below(left)], order[left - 1]);
        const Position from = order[left - 1];
        find_cheapest(from);
        for (std::uint32_t step = 0, first = draws_.below(members_); step < members_; ++step) {
          const auto to = static_cast<Position>((first + step) % members_);
          if (to != from && previous_[to] != to) move(from, to, path_of(from, to, piece));
        }
      }
    }
  }

  void double_pieces() override {
    for (const Relays& path : std::exchange(paths_, {})) paths_.insert(paths_.end(), 2, path);
    pieces_ *= 2;
    relays_ *= 2;
  }

  Schedule schedule() const override {
    Schedule schedule{Collective::all_to_all, members_, pieces_};
    schedule.first_relay.reserve(paths_.size() + 1);
    schedule.first_relay.push_back(0);
    for (const Relays& path : paths_) {
      schedule.relays.insert(schedule.relays.end(), path.begin(), path.end());
      schedule.first_relay.push_back(static_cast<std::uint32_t>(schedule.relays.size()));
    }
    return schedule;
  }

 private:
  /// Each relay becomes an edge of the program, so this bounds the program's memory.
  static constexpr std::size_t most_relays = 8U << 20;

  Relays& path_of(Position from, Position to, std::uint32_t piece) {
    return paths_[(std::size_t{from} * members_ + to) * pieces_ + piece];
  }

  /// Adds up `value` over the connections of a path.
  template <typename Value>
  double along(Position from, const Relays& relays, Position to, const Value& value) {
    double sum = 0;
    for (const Position relay : relays) sum += value(connections_.between(std::exchange(from, relay), relay));
    return sum + value(connections_.between(from, to));
  }

  double shift(Position from, const Relays& relays, Position to, double sign) {
    return along(from, relays, to, [&](Uses uses) { return resources_.shift(uses, sign); });
  }

  /// Fills `previous_` by breadth-first search over all connections.
  void find_fewest_relays(Position from) {
    std::vector<Position> reached{from};
    std::vector<Position> missing(members_);
    std::iota(missing.begin(), missing.end(), 0);
    std::erase(missing, from);
    for (std::size_t next = 0; !missing.empty(); ++next) {
      if (next == reached.size()) connections_.router().report_no_route();
      std::erase_if(missing, [&](Position to) {
        if (!connections_.is_routed(reached[next], to)) return false;
        previous_[to] = reached[next];
        reached.push_back(to);
        return true;
      });
    }
  }

  /// Fills `previous_` by Dijkstra's method. The source and two of its neighbours may send to every member, and the
  /// others only to a sample of their neighbours. A member that this does not reach is its own predecessor.
  void find_cheapest(Position from) {
    std::vector<Position> send_to_all{from};
    const std::span<const Position> near = neighbours_.sample(from, draws_);
    for (int count = 0; count < 2 && !near.empty(); ++count) send_to_all.push_back(near[draws_.below(near.size())]);

    std::vector<double> costs(members_, std::numeric_limits<double>::infinity());
    std::iota(previous_.begin(), previous_.end(), 0);
    std::priority_queue<std::pair<double, Position>, std::vector<std::pair<double, Position>>, std::greater<>> queue;
    queue.emplace(costs[from] = 0, from);
    while (!queue.empty()) {
      const double cost = queue.top().first;
      const Position member = queue.top().second;
      queue.pop();
      if (cost > costs[member]) continue;
      const auto relax = [&](Position to) {
        if (costs[to] <= cost) return;
        const Uses uses = connections_.between(member, to);
        const double further = uses.empty() ? costs[to] : cost + resources_.cost_to_add(uses);
        if (further >= costs[to]) return;
        previous_[to] = member;
        queue.emplace(costs[to] = further, to);
      };
      if (std::ranges::count(send_to_all, member) == 0) {
        std::ranges::for_each(neighbours_.sample(member, draws_), relax);
      } else {
        for (Position to = 0; to < members_; ++to) relax(to);
      }
    }
  }

  void trace(Position from, Position to, Relays& relays) const {
    relays.clear();
    for (Position relay = previous_[to]; relay != from; relay = previous_[relay]) relays.push_back(relay);
    std::ranges::reverse(relays);
  }

  void move(Position from, Position to, Relays& path) {
    trace(from, to, other_);
    if (other_ == path || (other_.size() > path.size() && relays_ > most_relays)) return;
    const auto slope = [&](Uses uses) { return resources_.slope(uses); };
    if (along(from, other_, to, slope) >= along(from, path, to, slope)) return;
    const auto change_path = [&](const Relays& before, const Relays& after) {
      const double removed = shift(from, before, to, -1);
      return removed + shift(from, after, to, 1);
    };
    if (change_path(path, other_) > 0) {
      change_path(other_, path);
      return;
    }
    relays_ = relays_ + other_.size() - path.size();
    path = other_;
  }

  Connections connections_;
  Resources& resources_;
  Position members_;
  Neighbours neighbours_;
  Draws draws_;
  std::uint32_t pieces_ = 1;
  std::vector<Relays> paths_;       // by source, destination and piece
  std::size_t relays_ = 0;          // of all paths together
  std::vector<Position> previous_;  // by member: the one before it on the latest paths from one source
  Relays other_;                    // the path that a move is trying
};

}  // namespace

std::unique_ptr<Search> make_path_search(Connections connections, Resources& resources) {
  return std::make_unique<PathSearch>(std::move(connections), resources);
}

}  // namespace podsim::synthesis
