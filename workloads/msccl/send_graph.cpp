#include "workloads/msccl/send_graph.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/arithmetic.h"

namespace podsim::msccl {
namespace {

using Route = MergedSchedule::Route;

/// By tree or path, in the schedule's positions: how many pieces of one share follow it.
using PieceCounts = std::map<std::vector<Position>, std::uint32_t>;

/// Lists a tree's members breadth first. `parents` is by position, and the root is its own parent.
Route route_of_tree(const std::vector<Position>& parents) {
  Route route{.parents = {0}};
  std::vector<std::vector<std::uint32_t>> children(parents.size());
  for (std::uint32_t member = 0; member < parents.size(); ++member)
    (parents[member] == member ? route.ranks : children[parents[member]]).push_back(member);
  for (std::uint32_t index = 0; index < route.ranks.size(); ++index) {
    const std::vector<std::uint32_t>& below = children[route.ranks[index]];
    route.ranks.insert(route.ranks.end(), below.begin(), below.end());
    route.parents.resize(route.ranks.size(), index);
  }
  return route;
}

Route route_of_path(const std::vector<Position>& path) {
  Route route{.ranks = {path.begin(), path.end()}, .parents = std::vector<std::uint32_t>(path.size())};
  std::iota(route.parents.begin() + 1, route.parents.end(), 0);
  return route;
}

void add_routes(const PieceCounts& counts, Route (*route_of)(const std::vector<Position>&),
                std::vector<Route>& routes) {
  std::uint32_t first_piece = 0;
  for (const auto& [members, pieces] : counts) {
    Route& route = routes.emplace_back(route_of(members));
    route.first_piece = std::exchange(first_piece, first_piece + pieces);
    route.pieces = pieces;
  }
}

PieceCounts paths_between(const Schedule& schedule, Position from, Position to) {
  PieceCounts counts;
  for (std::uint32_t piece = 0; piece < schedule.pieces; ++piece) {
    std::vector<Position> path{from};
    std::ranges::copy(schedule.relays_of(from, to, piece), std::back_inserter(path));
    path.push_back(to);
    ++counts[path];
  }
  return counts;
}

/// The chunks of one route that move together.
struct RouteMessage {
  const Route& route;
  std::uint32_t first = 0;  // within the share
  std::uint32_t count = 0;
  double progress = 0;
};

ChunkAddress take_scratch(std::uint32_t rank, std::uint32_t count, SendGraph& graph) {
  return {Buffer::scratch, std::exchange(graph.scratch[rank], graph.scratch[rank] + count)};
}

/// Returns where the `index`-th rank of a route keeps a message. No step writes to the input.
Holding holding_of(const RouteMessage& message, std::uint32_t index, SendGraph& graph) {
  const Route& route = message.route;
  const std::uint32_t rank = route.ranks[index];
  const auto in_share_of = [&](std::uint32_t owner, Buffer buffer) {
    return ChunkAddress{buffer, std::int64_t{owner} * graph.share + message.first};
  };
  const std::uint32_t root = graph.collective == Collective::broadcast ? 0 : route.ranks.front();
  const ChunkAddress input = in_share_of(root, Buffer::input);
  const ChunkAddress output = in_share_of(root, Buffer::output);
  switch (graph.collective) {
    case Collective::all_to_all:
      if (index == 0) return {rank, in_share_of(route.ranks.back(), Buffer::input)};
      return {rank, {}, index + 1 == route.ranks.size() ? output : take_scratch(rank, message.count, graph)};
    case Collective::reduce_scatter:
      if (index == 0) return {rank, input, in_share_of(0, Buffer::output)};
      if (!std::ranges::binary_search(route.parents, index)) return {rank, input};
      return {rank, input, take_scratch(rank, message.count, graph)};
    case Collective::all_reduce:
      return {rank, input, output};
    default:
      return {rank, output, output, index == 0};
  }
}

/// Holding h has its sum once the hops with output 2 h have arrived, and the result once that with 2 h + 1 has.
void add_message(const RouteMessage& message, SendGraph& graph) {
  const auto first = static_cast<std::uint32_t>(graph.holdings.size());
  const auto members = static_cast<std::uint32_t>(message.route.ranks.size());
  for (std::uint32_t index = 0; index < members; ++index) graph.holdings.push_back(holding_of(message, index, graph));
  const bool sums = graph.collective == Collective::reduce_scatter || graph.collective == Collective::all_reduce;
  for (std::uint32_t index = members - 1; index > 0 && sums; --index) {
    const std::uint32_t child = first + index;
    const std::uint32_t parent = first + message.route.parents[index];
    graph.hops.push_back({child, parent, message.count, true, 2 * child, 2 * parent, message.progress});
  }
  for (std::uint32_t index = 1; index < members && graph.collective != Collective::reduce_scatter; ++index) {
    const std::uint32_t child = first + index;
    const std::uint32_t parent = first + message.route.parents[index];
    const std::uint32_t input = parent == first ? 2 * parent : 2 * parent + 1;
    graph.hops.push_back({parent, child, message.count, false, input, 2 * child + 1, message.progress});
  }
}

std::uint32_t messages_on(const Route& route, Grain grain) {
  return ceil_div(route.pieces * grain.chunks_per_piece, grain.chunks_per_message);
}

}  // namespace

MergedSchedule::MergedSchedule(const Schedule& schedule, const std::vector<std::uint32_t>& rank_of)
    : collective(schedule.collective), ranks(schedule.ranks), pieces(schedule.pieces) {
  for (std::size_t first = 0; first < schedule.trees.size(); first += pieces) {
    PieceCounts counts;
    for (const std::vector<Position>& tree : std::span(schedule.trees).subspan(first, pieces)) ++counts[tree];
    add_routes(counts, route_of_tree, routes);
  }
  for (std::uint32_t pair = 0; pair < ranks * ranks && collective == Collective::all_to_all; ++pair) {
    const auto from = static_cast<Position>(pair / ranks);
    const auto to = static_cast<Position>(pair % ranks);
    if (from != to) add_routes(paths_between(schedule, from, to), route_of_path, routes);
  }
  std::uint32_t common = pieces;
  for (const Route& route : routes) common = std::gcd(common, route.pieces);
  pieces /= common;
  for (Route& route : routes) {
    route.first_piece /= common;
    route.pieces /= common;
    for (std::uint32_t& member : route.ranks) member = rank_of[member];
  }
}

std::uint64_t count_hops(const MergedSchedule& schedule, Grain grain) {
  std::uint64_t hops = 0;
  for (const Route& route : schedule.routes) hops += messages_on(route, grain) * (route.ranks.size() - 1);
  return schedule.collective == Collective::all_reduce ? 2 * hops : hops;
}

SendGraph send_graph(const MergedSchedule& schedule, Grain grain) {
  SendGraph graph{schedule.collective, schedule.pieces * grain.chunks_per_piece,
                  std::vector<std::uint32_t>(schedule.ranks)};
  for (const Route& route : schedule.routes) {
    const std::uint32_t chunks = route.pieces * grain.chunks_per_piece;
    for (std::uint32_t done = 0; done < chunks; done += grain.chunks_per_message) {
      const std::uint32_t count = std::min(grain.chunks_per_message, chunks - done);
      const double progress = static_cast<double>(done + count) / chunks;
      add_message({route, route.first_piece * grain.chunks_per_piece + done, count, progress}, graph);
    }
    graph.most_messages = std::max(graph.most_messages, messages_on(route, grain));
  }
  return graph;
}

}  // namespace podsim::msccl
