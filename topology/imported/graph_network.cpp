#include "topology/imported/graph_network.h"

#include <algorithm>
#include <limits>

#include <boost/container/small_vector.hpp>

#include "core/error.h"
#include "core/hash.h"
#include "topology/fabric.h"

namespace podsim {
namespace {

// A route is a set top bit, a turn and a destination.
constexpr Route under_way = 1ULL << 63;
constexpr int chip_bits = 22;
constexpr std::uint64_t turns = 1ULL << 41;
constexpr std::uint32_t most_lanes = 64;
constexpr Bandwidth unlimited{std::numeric_limits<double>::infinity()};

std::uint64_t hashed_turn(std::uint64_t of_queue_pair, Chip from, Chip to) {
  return mix(of_queue_pair ^ (Route{from} << chip_bits | to)) % turns;
}

std::uint64_t hashed_pick(std::uint64_t turn, Node node, std::uint64_t ways) {
  return ways == 1 ? 0 : (mix(turn + node * turns) >> 32) * ways >> 32;
}

/// The ways from each node to one goal, each found once, for the many connections of an exchange.
class WayTable {
 public:
  struct Way {
    Node to;
    LinkId link;
    Time latency;
  };

  WayTable(const RouteSearch& search, const Fabric& fabric) : search_(search), fabric_(fabric), rows_(fabric.nodes()) {}

  void aim_at(Chip goal) {
    goal_ = goal;
    ways_.clear();
  }

  /// Valid until the next call.
  std::span<const Way> from(Node node) {
    Row& row = rows_[node];
    if (row.goal != goal_) {
      row = {goal_, static_cast<std::uint32_t>(ways_.size())};
      search_.for_each_way(node, goal_, [&](const Arc& arc) {
        ways_.push_back({arc.to, arc.link, fabric_.kind_of(arc.link).cable.latency});
        ++row.count;
      });
    }
    return std::span(ways_).subspan(row.first, row.count);
  }

 private:
  struct Row {
    Chip goal = ~Chip{0};
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  const RouteSearch& search_;
  const Fabric& fabric_;
  Chip goal_ = 0;
  std::vector<Row> rows_;  // by node
  std::vector<Way> ways_;
};

/// Lets connections run down to one goal, the farthest first, and splits them evenly at each hop.
class Pour {
 public:
  Pour(const RouteSearch& search, const Fabric& fabric, Chip goal, Load& load)
      : search_(search), fabric_(fabric), goal_(goal), load_(load) {}

  void add_source(Chip chip) {
    const bool is_neighbour = !search_.between(chip, goal_).empty();
    if (is_neighbour || !search_.forwards(chip)) {
      pass_on(chip, {1});
    } else {
      hold(chip, {1});
    }
  }

  /// The path's rate is that of a connection if there was only one.
  Path finish() {
    for (std::size_t level = levels_.size(); level-- > 0;) {
      for (const Node node : std::exchange(levels_[level], {})) pass_on(node, held_[search_.place_of(node)]);
    }
    return path_;
  }

 private:
  struct Flow {
    double connections = 0;
    Time latency;  // the longest so far
    std::uint32_t hops = 0;
  };

  void hold(Node node, const Flow& flow) {
    if (distances_ == nullptr) {
      distances_ = &search_.towards(goal_);
      held_.resize(distances_->size());
    }
    Flow& held = held_[search_.place_of(node)];
    if (held.connections == 0) {
      const std::size_t level = (*distances_)[search_.place_of(node)];
      if (level >= levels_.size()) levels_.resize(level + 1);
      levels_[level].push_back(node);
    }
    held = {held.connections + flow.connections, std::max(held.latency, flow.latency), std::max(held.hops, flow.hops)};
  }

  void pass_on(Node node, Flow flow) {
    ways_.clear();
    double cables = 0;
    search_.for_each_way(node, goal_, [&](const Arc& arc) {
      ways_.push_back(&arc);
      cables += arc.width;
    });
    for (const Arc* arc : ways_) {
      const LinkKind& kind = fabric_.kind_of(arc->link);
      const Flow share{flow.connections * arc->width / cables, flow.latency + kind.cable.latency, flow.hops + 1};
      load_.add(arc->link, share.connections);
      path_.rate = std::min(path_.rate, kind.usable() * (1 / share.connections));
      if (arc->to == goal_) {
        path_ = longer_of({share.latency, share.hops}, path_);
      } else if (share.connections > 0) {
        hold(arc->to, share);
      }
    }
  }

  const RouteSearch& search_;
  const Fabric& fabric_;
  Chip goal_;
  Load& load_;
  const RouteSearch::Distances* distances_ = nullptr;
  std::vector<Flow> held_;                 // by place
  std::vector<std::vector<Node>> levels_;  // by distance
  boost::container::small_vector<const Arc*, 64> ways_;
  Path path_{.rate = unlimited};
};

class GraphNetwork final : public Network {
 public:
  GraphNetwork(std::vector<Arc> arcs, std::vector<bool> forwards, std::uint32_t chips, std::uint32_t queue_pairs)
      : search_(forwards, chips, std::move(arcs)),
        forwards_(std::move(forwards)),
        chips_(chips),
        queue_pairs_(queue_pairs) {
    for (Chip chip = 0; chip < chips; ++chip) {
      std::uint32_t cables = 0;
      for (const Arc& arc : search_.arcs_from(chip)) cables += arc.width;
      stripes_ = std::max(stripes_, queue_pairs == 0 ? cables : std::min(cables, queue_pairs));
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    require_route(fabric, from, to);
    if (queue_pairs_ > 0) return hash_pair(fabric, from, to, load);
    Pour pour(search_, fabric, to, load);
    pour.add_source(from);
    return pour.finish();
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    std::optional<WayTable> table;
    if (queue_pairs_ > 0) table.emplace(search_, fabric);
    Path longest;
    std::vector<Chip> sources;
    for (const Chip to : team) {
      if (team.size() > 256) load.poll();
      sources.clear();
      for (const Chip from : team) {
        if (from == to || &fabric.network(fabric.tier_between(from, to)) != this) continue;
        require_route(fabric, from, to);
        sources.push_back(from);
      }
      longest = longer_of(longest, table ? hash_all(*table, sources, to, load) : pour_all(fabric, sources, to, load));
    }
    return longest;
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    require_route(fabric, request.from, request.to);
    const std::uint64_t turn =
        queue_pairs_ == 0 ? (request.entropy + request.from) % turns
                          : hashed_turn(hash(request.seed, request.sequence % queue_pairs_), request.from, request.to);
    return under_way | turn << chip_bits | request.to;
  }

  LinkId forward(const Fabric& /*fabric*/, Node node, Route& route) const override {
    const auto to = static_cast<Chip>(route % (1U << chip_bits));
    std::uint64_t turn = (route >> chip_bits) % turns;
    boost::container::small_vector<const Arc*, 64> ways;
    std::uint64_t cables = 0;
    search_.for_each_way(node, to, [&](const Arc& arc) {
      ways.push_back(&arc);
      cables += arc.width;
    });
    ensure(cables > 0, "a packet has left its route");
    std::uint64_t pick = 0;
    if (queue_pairs_ > 0) {
      pick = hashed_pick(turn, node, cables);
    } else {
      // So that the next hop's picks go round evenly too.
      pick = (turn + node) % cables;
      turn = ((turn + node) / cables + pick) % turns;
    }
    auto way = ways.begin();
    for (; pick >= (*way)->width; ++way) pick -= (*way)->width;
    route = (*way)->to == to ? 0 : under_way | turn << chip_bits | to;
    return (*way)->link;
  }

  std::uint32_t stripes() const override { return stripes_; }
  std::uint32_t fixed_paths() const override { return queue_pairs_; }
  std::uint32_t lanes() const override { return std::min(search_.most_hops(), most_lanes); }
  bool takes_next_lane(Route, std::uint16_t, std::uint16_t) const override { return true; }

  std::shared_ptr<const Network> round_dead_links(const Fabric& fabric, std::span<const LinkId> dead) const override {
    std::vector<Arc> live;
    for (Node node = 0; node < fabric.nodes(); ++node) {
      std::ranges::copy_if(search_.arcs_from(node), std::back_inserter(live),
                           [&](const Arc& arc) { return !std::ranges::binary_search(dead, arc.link); });
    }
    return route_over(std::move(live), forwards_, chips_, queue_pairs_);
  }

 private:
  void require_route(const Fabric& fabric, Chip from, Chip to) const {
    if (fabric.is_healthy() || search_.share_a_part(from, to) || !search_.between(from, to).empty()) return;
    throw RunError("dead links cut chip{} off from chip{}", from, to);
  }

  Path hash_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
    Path longest;
    boost::container::small_vector<LinkId, 16> taken;
    for (std::uint32_t pair = 0; pair < queue_pairs_; ++pair) {
      Path path;
      Node node = from;
      for (Route left = route(fabric, {from, to, pair, pair, load.seed()}); left != 0; ++path.hops) {
        const LinkId link = taken.emplace_back(forward(fabric, node, left));
        load.add(link, 1.0 / queue_pairs_);
        path.latency = path.latency + fabric.kind_of(link).cable.latency;
        node = fabric.link(link).target;
      }
      longest = longer_of(longest, path);
    }
    longest.rate = unlimited;
    std::ranges::sort(taken);
    for (const LinkId link : taken) {
      const auto sharing = static_cast<double>(std::ranges::equal_range(taken, link).size());
      longest.rate = std::min(longest.rate, fabric.kind_of(link).usable() * (queue_pairs_ / sharing));
    }
    return longest;
  }

  Path hash_all(WayTable& table, std::span<const Chip> sources, Chip to, Load& load) const {
    table.aim_at(to);
    Path longest{.rate = unlimited};
    for (std::uint32_t pair = 0; pair < queue_pairs_; ++pair) {
      const std::uint64_t of_queue_pair = hash(load.seed(), pair);
      const double share = 1.0 / queue_pairs_;
      for (const Chip from : sources) {
        const std::uint64_t turn = hashed_turn(of_queue_pair, from, to);
        Path path;
        for (Node node = from; node != to; ++path.hops) {
          const auto ways = table.from(node);
          const WayTable::Way& way = ways[hashed_pick(turn, node, ways.size())];
          load.add(way.link, share);
          path.latency = path.latency + way.latency;
          node = way.to;
        }
        longest = longer_of(path, longest);
      }
    }
    return longest;
  }

  Path pour_all(const Fabric& fabric, std::span<const Chip> sources, Chip to, Load& load) const {
    Pour pour(search_, fabric, to, load);
    for (const Chip from : sources) pour.add_source(from);
    return pour.finish();
  }

  RouteSearch search_;
  std::vector<bool> forwards_;  // as given, dead ends included
  std::uint32_t chips_;
  std::uint32_t queue_pairs_;
  std::uint32_t stripes_ = 1;
};

}  // namespace

std::shared_ptr<const Network> route_over(std::vector<Arc> arcs, std::vector<bool> forwards, std::uint32_t chips,
                                          std::uint32_t queue_pairs) {
  return std::make_shared<GraphNetwork>(std::move(arcs), std::move(forwards), chips, queue_pairs);
}

}  // namespace podsim
