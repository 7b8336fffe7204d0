#include "engine/flow/stream.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/members.h"

namespace podsim {
namespace {

/// A sequence of sends in which each waits for the one before.
struct Chain {
  double seconds = 0;
  double latency_share = 0;  // the share of `seconds` that is latency
};

/// The largest sum of `rounds` consecutive hops round a ring.
double longest_run(const std::vector<double>& hops, std::uint32_t rounds) {
  const auto extremes = std::ranges::minmax(hops);
  if (extremes.min == extremes.max) return rounds * extremes.max;  // exactly what a folded ring gives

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

/// Adds up a stage's link loads, team by team, and finds its longest paths and its longest chain of sends.
class StageLoad {
 public:
  StageLoad(const Fabric& fabric, const Stage& stage, Load& load, Load& connection_load)
      : fabric_(fabric),
        stage_(stage),
        costs_(stage.costs),
        load_(load),
        connection_load_(connection_load),
        wire_{on_the_wire(stage.message, fabric.cable(Tier::scale_up)),
              on_the_wire(stage.message, fabric.cable(Tier::scale_out))},
        injection_s_(costs_.send_rate.bytes_per_second > 0 ? costs_.send_rate.seconds_for(stage.message) : 0) {
    std::ranges::transform(costs_.connection_rate, connection_s_.begin(), [&](Bandwidth rate) {
      return rate.bytes_per_second > 0 ? rate.seconds_for(stage.message) : 0;
    });
  }

  void add_team(std::vector<Node> members) {
    if (stage_.pattern == Pattern::ring) add_ring(members);
    if (stage_.pattern == Pattern::pipeline) add_pipeline(members);
    if (stage_.pattern == Pattern::transfer) add_transfer(members);
    if (stage_.pattern == Pattern::uneven) add_uneven(members);
    if (stage_.pattern == Pattern::exchange) add_exchange(std::move(members));
  }

  const Chain& chain() const { return chain_; }

  /// The seconds from the last send on a link of this tier until the stage ends.
  double tail_s(Tier tier) const { return stage_.pattern == Pattern::pipeline ? fill_s_ : longest_s_[index_of(tier)]; }
  double tail_s() const { return std::max(tail_s(Tier::scale_up), tail_s(Tier::scale_out)); }

  /// The seconds that one message takes at the connection rate of this tier. Zero if the tier has no limit or is not
  /// used.
  double connection_s(Tier tier) const { return is_used_[index_of(tier)] ? connection_s_[index_of(tier)] : 0; }

 private:
  /// The two parts of the time that one message takes from its sender to its receiver.
  struct HopTime {
    double latency_s;
    double sending_s;
  };

  /// Loads a node's send rate, if it has one. That load is in seconds for each byte of one connection.
  void add_sends(Node node, double connections, Bandwidth rate) {
    if (rate.bytes_per_second > 0) {
      load_.add(static_cast<LinkId>(fabric_.links().size()) + node, connections / rate.bytes_per_second);
    }
  }

  /// Loads the links of one connection. Returns its path, with the rate that the slowest link allows.
  Path add_pair(const Network& network, Node from, Node to) {
    if (fabric_.is_healthy() || stage_.pattern == Pattern::uneven) return network.add_pair(fabric_, from, to, load_);
    Path path = network.add_pair(fabric_, from, to, connection_load_);
    for (const PatternLoad& on : connection_load_.take_patterns()) {
      load_.add(*on.pattern, on.connections);
      path.rate = std::min(path.rate, on.pattern->rate * (1 / on.connections));
    }
    for (const LinkLoad& on : connection_load_.take()) {
      load_.add(on.link, on.connections);
      const double capacity = fabric_.bundle_capacity(on.link);
      if (capacity == 1 && !fabric_.is_unbundled(on.link)) continue;
      path.rate = std::min(path.rate, fabric_.kind_of(on.link).usable() * (capacity / on.connections));
    }
    return path;
  }

  HopTime add_connection(Node from, Node to) {
    const std::size_t tier = index_of(fabric_.tier_between(from, to));
    const Path path = add_pair(*fabric_.networks()[tier], from, to);
    HopTime hop{path.latency.seconds(), std::max(path.rate.seconds_for(wire_[tier]), connection_s_[tier])};
    is_used_[tier] = true;
    if (from < fabric_.chips()) {
      add_sends(from, 1, costs_.send_rate);
      hop = {(costs_.step_latency[tier] + path.latency).seconds(), std::max(hop.sending_s, injection_s_)};
    }
    longest_s_[tier] = std::max(longest_s_[tier], hop.latency_s);
    return hop;
  }

  void add_transfer(const std::vector<Chip>& ends) {
    const HopTime hop = add_connection(ends[0], ends[1]);
    const double seconds = hop.latency_s + hop.sending_s;
    if (seconds > chain_.seconds) chain_ = {seconds, hop.latency_s / seconds};
  }

  void add_uneven(const std::vector<Chip>& members) {
    std::uint32_t pairs = 0;
    for_each_pair(stage_, members, [&](Chip from, Chip to, Bytes size) {
      if (++pairs % 100'000 == 0) load_.poll();
      load_.set_weight(size.real() / stage_.message.real());
      add_connection(from, to);
    });
    load_.set_weight(1);
  }

  void add_ring(const std::vector<Chip>& members) {
    std::vector<double> hops(stage_.simulated_members());
    double latency = 0;
    for (std::size_t position = 0; position < hops.size(); ++position) {
      const HopTime hop = add_connection(members[position], members[position + 1 == members.size() ? 0 : position + 1]);
      latency += hop.latency_s;
      hops[position] = hop.latency_s + hop.sending_s;
    }
    const double seconds = longest_run(hops, stage_.rounds);
    if (seconds > chain_.seconds) chain_ = {seconds, latency / std::accumulate(hops.begin(), hops.end(), 0.0)};
  }

  void add_pipeline(const std::vector<Node>& members) {
    // By position: when its first chunk has arrived, and the slowest send on the way there, which the busiest link's
    // time already includes.
    std::vector<HopTime> first_chunk(members.size(), {0, 0});
    for (const PipelineEdge& edge : *stage_.edges) {
      HopTime hop = add_connection(members[edge.from], members[edge.to]);
      hop.sending_s *= stage_.first_chunk_scale;
      if (edge.carries_sum) add_sends(fabric_.nodes() + members[edge.first_summand], 1, costs_.sum_rate);
      const HopTime& before = first_chunk[edge.from];
      const HopTime after{before.latency_s + hop.latency_s + hop.sending_s, std::max(before.sending_s, hop.sending_s)};
      if (after.latency_s > first_chunk[edge.to].latency_s) first_chunk[edge.to] = after;
      fill_s_ = std::max(fill_s_, after.latency_s - after.sending_s);
    }
  }

  void add_exchange(std::vector<Chip> members) {
    for (const Chip chip : std::span(members).first(stage_.simulated_members())) {
      add_sends(chip, stage_.team_size - 1, costs_.send_rate);
    }
    const auto paths = fabric_.add_exchange(std::move(members), load_);
    // All sends start together, so all wait for the slower network's software.
    const Time step =
        costs_.step_latency[index_of(paths[index_of(Tier::scale_out)].hops > 0 ? Tier::scale_out : Tier::scale_up)];
    for (std::size_t tier = 0; tier < tiers; ++tier) {
      longest_s_[tier] = std::max(longest_s_[tier], (step + paths[tier].latency).seconds());
      is_used_[tier] |= paths[tier].hops > 0;
    }
  }

  const Fabric& fabric_;
  const Stage& stage_;
  const Costs& costs_;
  Load& load_;
  Load& connection_load_;
  std::array<Bytes, tiers> wire_;
  double injection_s_;                        // the time of one message at the chip's send rate
  std::array<double, tiers> longest_s_{};     // by tier: the greatest latency of any connection
  double fill_s_ = 0;                         // the time that a pipeline takes to fill
  std::array<double, tiers> connection_s_{};  // by tier: the time of one message at the connection rate
  std::array<bool, tiers> is_used_{};         // by tier: whether any connection takes it
  Chain chain_;
};

}  // namespace

double seconds_per_byte(const LinkKind& kind, Bytes message) {
  return kind.usable().seconds_for(on_the_wire(message, kind.cable)) / message.real();
}

StreamMaker::StreamMaker(const Fabric& fabric, const EngineOptions& options, Progress progress)
    : progress_(std::move(progress)),
      seed_(options.seed),
      load_(constraints_of(fabric), options.seed, options.threads),
      connection_load_(fabric.is_static() ? 0 : fabric.links().size(), options.seed, 1) {
  load_.set_poll([this] { progress_(0); });
}

Stream StreamMaker::make(const Fabric& fabric, const Stage& stage) {
  // The last stage may have been cut off with some of its loads added.
  load_.reset(seed_);
  connection_load_.reset(seed_);
  StageLoad stage_load(fabric, stage, load_, connection_load_);
  const bool is_exchange = stage.pattern == Pattern::exchange || stage.pattern == Pattern::uneven;
  const std::uint32_t teams_per_report = is_exchange ? 1 : 1 + 10'000 / stage.team_size;
  for (std::uint32_t team = 0; team < stage.teams; ++team) {
    if ((team + 1) % teams_per_report == 0) progress_(static_cast<double>(team) / stage.teams);
    stage_load.add_team(nodes_of(fabric, stage, team));
  }

  Stream stream{.bytes = stage.rounds * stage.message.real()};
  const std::vector<LinkKind>& kinds = fabric.kinds();
  std::vector<double> per_byte(kinds.size() + 1, 1);
  std::ranges::transform(kinds, per_byte.begin(),
                         [&](const LinkKind& kind) { return seconds_per_byte(kind, stage.message); });
  std::vector<double> most(per_byte.size());
  std::vector<double> total(per_byte.size());
  const std::vector<LinkLoad> loads = load_.take();
  stream.uses.reserve(loads.size());
  for (const LinkLoad& on : loads) {
    const Cause kind = kind_of_constraint(fabric, on.link);
    const bool is_link = kind < kinds.size();
    const double connections = is_link ? on.connections / fabric.bundle_capacity(on.link) : on.connections;
    stream.uses.push_back({on.link, connections * per_byte[kind]});
    most[kind] = std::max(most[kind], connections);
    if (is_link) total[kind] += on.connections * fabric.bundle_factor(on.link);
  }

  double busiest_s = 0;
  double by_links_s = 0;
  for (std::size_t kind = 0; kind < most.size(); ++kind) {
    if (most[kind] == 0) continue;
    const double busy_s = most[kind] * per_byte[kind] * stream.bytes;
    if (busy_s > busiest_s * (1 + 1e-9)) stream.busiest_kind = static_cast<Cause>(kind);
    busiest_s = std::max(busiest_s, busy_s);
    const bool is_link = kind < kinds.size();
    by_links_s = std::max(by_links_s, busy_s + (is_link ? stage_load.tail_s(kinds[kind].tier) : stage_load.tail_s()));
    if (is_link) {
      stream.packet_hops +=
          total[kind] * stage.rounds * static_cast<double>(packets_in(stage.message, kinds[kind].cable));
    }
  }

  double longest_sending_s = 0;
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) {
    const double sending_s = stage.rounds * stage_load.connection_s(tier);
    longest_sending_s = std::max(longest_sending_s, sending_s);
    if (sending_s > 0) by_links_s = std::max(by_links_s, sending_s + stage_load.tail_s(tier));
  }
  if (longest_sending_s > busiest_s && !stage.costs.paces_nic)
    stream.busiest_kind = cause_of(fabric, OtherCause::send_rate);

  const Chain& chain = stage_load.chain();
  const double alone_s = std::max(chain.seconds, by_links_s);
  stream.flowing_s = std::max(busiest_s, alone_s - stage_load.tail_s());
  stream.tail_s = alone_s - stream.flowing_s;
  if (chain.seconds > by_links_s) {
    stream.latency_share = std::max(0.0, chain.latency_share * alone_s - stream.tail_s) / stream.flowing_s;
  }
  return stream;
}

}  // namespace podsim
