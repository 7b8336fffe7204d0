#include "engine/flow/stream.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace podsim {
namespace {

struct Chain {
  double seconds = 0;
  double latency_share = 0;
};

/// The largest sum of `rounds` consecutive hops round a ring.
double longest_run(const std::vector<double>& hops, std::uint32_t rounds) {
  const auto extremes = std::ranges::minmax(hops);
  if (extremes.min == extremes.max) return rounds * extremes.max;  // to the bit what a folded ring gives

  const std::size_t laps = rounds / hops.size();
  const std::size_t rest = rounds % hops.size();
  double window = std::accumulate(hops.begin(), hops.begin() + static_cast<std::ptrdiff_t>(rest), 0.0);
  double longest = window;
  for (std::size_t first = 0, next = rest; first < hops.size(); ++first) {
    window += hops[next] - hops[first];
    longest = std::max(longest, window);
    next = next + 1 == hops.size() ? 0 : next + 1;
  }
  return static_cast<double>(laps) * std::accumulate(hops.begin(), hops.end(), 0.0) + longest;
}

/// Adds up a stage's loads, and notes its longest paths and chain.
struct Tally {
  const Fabric& fabric;
  const Stage& stage;
  Time step_latency;
  Load& load;
  std::array<Time, tiers> longest_path{};
  Chain chain{};

  void add_ring(const std::vector<Chip>& members) {
    const std::array wire{on_the_wire(stage.message, fabric.cable(Tier::scale_up)),
                          on_the_wire(stage.message, fabric.cable(Tier::scale_out))};
    std::vector<double> hops(stage.simulated_members());
    double latency = 0;
    for (std::size_t position = 0; position < hops.size(); ++position) {
      const Chip from = members[position];
      const Chip to = members[position + 1 == members.size() ? 0 : position + 1];
      const Tier tier = fabric.tier_between(from, to);
      const Path path = fabric.network(tier).add_pair(fabric, from, to, load);
      longest_path[index_of(tier)] = std::max(longest_path[index_of(tier)], path.latency);
      latency += (step_latency + path.latency).seconds();
      hops[position] = (step_latency + path.latency).seconds() + path.rate.seconds_for(wire[index_of(tier)]);
    }
    const double seconds = longest_run(hops, stage.rounds);
    if (seconds > chain.seconds) chain = {seconds, latency / std::accumulate(hops.begin(), hops.end(), 0.0)};
  }

  void add_exchange(std::vector<Chip> members) {
    const auto paths = fabric.add_exchange(std::move(members), load);
    for (std::size_t tier = 0; tier < tiers; ++tier)
      longest_path[tier] = std::max(longest_path[tier], paths[tier].latency);
  }
};

}  // namespace

double seconds_per_byte(const LinkKind& kind, Bytes message) {
  return kind.usable().seconds_for(on_the_wire(message, kind.cable)) / message.real();
}

Stream make_stream(const Fabric& fabric, const Stage& stage, Time step_latency, Load& load, const Progress& progress) {
  Tally tally{fabric, stage, step_latency, load};
  const std::uint32_t teams_per_report = stage.pattern == Pattern::ring ? 1 + 10'000 / stage.team_size : 1;
  for (std::uint32_t team = 0; team < stage.teams; ++team) {
    if (team % teams_per_report == 0) progress(static_cast<double>(team) / stage.teams);
    if (stage.pattern == Pattern::ring) {
      tally.add_ring(stage.members(team));
    } else {
      tally.add_exchange(stage.members(team));
    }
  }

  Stream stream{.bytes = stage.rounds * stage.message.real()};
  const std::vector<LinkKind>& kinds = fabric.kinds();
  std::vector<double> per_byte(kinds.size());
  std::ranges::transform(kinds, per_byte.begin(),
                         [&](const LinkKind& kind) { return seconds_per_byte(kind, stage.message); });
  std::vector<double> most(kinds.size());
  std::vector<double> total(kinds.size());
  for (const LinkLoad& on : load.take()) {
    const std::uint16_t kind = fabric.link(on.link).kind;
    stream.uses.push_back({on.link, on.connections * per_byte[kind]});
    most[kind] = std::max(most[kind], on.connections);
    total[kind] += on.connections;
  }

  double busiest_s = 0;
  double by_links_s = 0;
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    if (most[kind] == 0) continue;
    const double busy_s = most[kind] * per_byte[kind] * stream.bytes;
    if (busy_s > busiest_s * (1 + 1e-9)) stream.busiest_kind = static_cast<std::uint16_t>(kind);
    busiest_s = std::max(busiest_s, busy_s);
    by_links_s =
        std::max(by_links_s, busy_s + (step_latency + tally.longest_path[index_of(kinds[kind].tier)]).seconds());
    stream.packet_hops += total[kind] * kinds[kind].stands_for * stage.rounds *
                          static_cast<double>(packets_in(stage.message, kinds[kind].cable));
  }

  const double alone_s = std::max(tally.chain.seconds, by_links_s);
  stream.flowing_s = std::max(busiest_s, alone_s - (step_latency + std::ranges::max(tally.longest_path)).seconds());
  stream.tail_s = alone_s - stream.flowing_s;
  if (tally.chain.seconds > by_links_s) {
    stream.latency_share = std::max(0.0, tally.chain.latency_share * alone_s - stream.tail_s) / stream.flowing_s;
  }
  return stream;
}

}  // namespace podsim
