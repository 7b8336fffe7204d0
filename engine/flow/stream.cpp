#include "engine/flow/stream.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/flow/team_router.h"

namespace podsim {
namespace {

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

/// A figure for each kind of link, and a last one for the send rates.
using ByKind = boost::container::small_vector<double, 8>;

ByKind seconds_per_byte_by_kind(const Fabric& fabric, Bytes message) {
  ByKind per_byte(fabric.kinds().size() + 1, 1);
  std::ranges::transform(fabric.kinds(), per_byte.begin(),
                         [&](const LinkKind& kind) { return seconds_per_byte(kind, message); });
  return per_byte;
}

/// A load, as the connections that would keep a constraint as busy if it had all its capacity.
double at_full_capacity(const Fabric& fabric, const LinkLoad& on) {
  return on.link < fabric.links().size() ? on.connections / fabric.bundle_capacity(on.link) : on.connections;
}

/// All that a stream's time depends on, of its loads.
struct LoadsByKind {
  LoadsByKind(const Fabric& fabric, std::span<const LinkLoad> loads)
      : most(fabric.kinds().size() + 1), total(most.size()) {
    for (const LinkLoad& on : loads) {
      const Cause kind = kind_of_constraint(fabric, on.link);
      most[kind] = std::max(most[kind], at_full_capacity(fabric, on));
      if (on.link < fabric.links().size()) total[kind] += on.connections * fabric.bundle_factor(on.link);
    }
  }

  ByKind most;   // on one constraint
  ByKind total;  // on all links
};

}  // namespace

/// Finds a stage's longest paths and its longest chain of sends, team by team, and then its time alone.
class StreamMaker::Timing {
 public:
  Timing(const Fabric& fabric, const Stage& stage)
      : fabric_(fabric),
        stage_(stage),
        costs_(stage.costs),
        wire_{on_the_wire(stage.message, fabric.cable(Tier::scale_up)),
              on_the_wire(stage.message, fabric.cable(Tier::scale_out))},
        injection_s_(costs_.send_rate.bytes_per_second > 0 ? costs_.send_rate.seconds_for(stage.message) : 0) {
    std::ranges::transform(costs_.connection_rate, connection_s_.begin(), [&](Bandwidth rate) {
      return rate.bytes_per_second > 0 ? rate.seconds_for(stage.message) : 0;
    });
  }

  void add_team(const RoutedTeam& team) {
    if (stage_.pattern == Pattern::ring) add_ring(team);
    if (stage_.pattern == Pattern::pipeline) add_pipeline(team);
    if (stage_.pattern == Pattern::transfer) add_transfer(team.front());
    if (stage_.pattern == Pattern::uneven) add_uneven(team);
    if (stage_.pattern == Pattern::exchange) add_exchange(team);
  }

  /// Returns the stream, without its uses.
  Stream stream(const LoadsByKind& loads) const;

 private:
  /// A sequence of sends in which each waits for the one before.
  struct Chain {
    double seconds = 0;
    double latency_share = 0;  // the share of `seconds` that is latency
  };

  /// The two parts of the time that one message takes from its sender to its receiver.
  struct HopTime {
    double latency_s;
    double sending_s;
  };

  /// The seconds from the last send on a link of this tier until the stage ends.
  double tail_s(Tier tier) const { return stage_.pattern == Pattern::pipeline ? fill_s_ : longest_s_[index_of(tier)]; }
  double tail_s() const { return std::max(tail_s(Tier::scale_up), tail_s(Tier::scale_out)); }

  /// The seconds that one message takes at the connection rate of this tier. Zero if the tier has no limit or is not
  /// used.
  double connection_s(Tier tier) const { return is_used_[index_of(tier)] ? connection_s_[index_of(tier)] : 0; }

  HopTime add_connection(const RoutedConnection& connection) {
    const std::size_t tier = index_of(connection.tier);
    const Path& path = connection.path;
    HopTime hop{path.latency.seconds(), std::max(path.rate.seconds_for(wire_[tier]), connection_s_[tier])};
    is_used_[tier] = true;
    if (connection.from_chip)
      hop = {(costs_.step_latency[tier] + path.latency).seconds(), std::max(hop.sending_s, injection_s_)};
    longest_s_[tier] = std::max(longest_s_[tier], hop.latency_s);
    return hop;
  }

  void add_transfer(const RoutedConnection& connection) {
    const HopTime hop = add_connection(connection);
    const double seconds = hop.latency_s + hop.sending_s;
    if (seconds > chain_.seconds) chain_ = {seconds, hop.latency_s / seconds};
  }

  void add_uneven(const RoutedTeam& longest) {
    for (std::size_t tier = 0; tier < tiers; ++tier) {
      if (longest[tier].path.hops == 0) continue;
      longest_s_[tier] = std::max(longest_s_[tier], (costs_.step_latency[tier] + longest[tier].path.latency).seconds());
      is_used_[tier] = true;
    }
  }

  void add_ring(const RoutedTeam& team) {
    std::vector<double> hops(team.size());
    double latency = 0;
    HopTime hop{};
    for (std::size_t position = 0; position < hops.size(); ++position) {
      if (position == 0 || team[position] != team[position - 1]) hop = add_connection(team[position]);
      latency += hop.latency_s;
      hops[position] = hop.latency_s + hop.sending_s;
    }
    const double seconds = longest_run(hops, stage_.rounds);
    if (seconds > chain_.seconds) chain_ = {seconds, latency / std::accumulate(hops.begin(), hops.end(), 0.0)};
  }

  void add_pipeline(const RoutedTeam& team) {
    // By position: when its first chunk has arrived, and the slowest send on the way there, which the busiest link's
    // time already includes.
    std::vector<HopTime> first_chunk(stage_.team_size, {0, 0});
    for (std::size_t index = 0; index < team.size(); ++index) {
      const PipelineEdge& edge = (*stage_.edges)[index];
      HopTime hop = add_connection(team[index]);
      hop.sending_s *= stage_.first_chunk_scale;
      const HopTime& before = first_chunk[edge.from];
      const HopTime after{before.latency_s + hop.latency_s + hop.sending_s, std::max(before.sending_s, hop.sending_s)};
      if (after.latency_s > first_chunk[edge.to].latency_s) first_chunk[edge.to] = after;
      fill_s_ = std::max(fill_s_, after.latency_s - after.sending_s);
    }
  }

  void add_exchange(const RoutedTeam& longest) {
    // All sends start together, so all wait for the slower network's software.
    const bool leaves_domain = longest[index_of(Tier::scale_out)].path.hops > 0;
    const Time step = costs_.step_latency[index_of(leaves_domain ? Tier::scale_out : Tier::scale_up)];
    for (std::size_t tier = 0; tier < tiers; ++tier) {
      longest_s_[tier] = std::max(longest_s_[tier], (step + longest[tier].path.latency).seconds());
      is_used_[tier] |= longest[tier].path.hops > 0;
    }
  }

  const Fabric& fabric_;
  const Stage& stage_;
  const Costs& costs_;
  std::array<Bytes, tiers> wire_;
  double injection_s_;                        // the time of one message at the chip's send rate
  std::array<double, tiers> longest_s_{};     // by tier: the greatest latency of any connection
  double fill_s_ = 0;                         // the time that a pipeline takes to fill
  std::array<double, tiers> connection_s_{};  // by tier: the time of one message at the connection rate
  std::array<bool, tiers> is_used_{};         // by tier: whether any connection takes it
  Chain chain_;
};

Stream StreamMaker::Timing::stream(const LoadsByKind& loads) const {
  Stream stream{.bytes = stage_.rounds * stage_.message.real()};
  const std::vector<LinkKind>& kinds = fabric_.kinds();
  double busiest_s = 0;
  double by_links_s = 0;
  for (std::size_t kind = 0; kind < loads.most.size(); ++kind) {
    if (loads.most[kind] == 0) continue;
    const bool is_link = kind < kinds.size();
    const double busy_s =
        loads.most[kind] * (is_link ? seconds_per_byte(kinds[kind], stage_.message) : 1) * stream.bytes;
    if (busy_s > busiest_s * (1 + 1e-9)) stream.busiest_kind = static_cast<Cause>(kind);
    busiest_s = std::max(busiest_s, busy_s);
    by_links_s = std::max(by_links_s, busy_s + (is_link ? tail_s(kinds[kind].tier) : tail_s()));
    if (is_link) {
      stream.packet_hops +=
          loads.total[kind] * stage_.rounds * static_cast<double>(packets_in(stage_.message, kinds[kind].cable));
    }
  }

  double longest_sending_s = 0;
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) {
    const double sending_s = stage_.rounds * connection_s(tier);
    longest_sending_s = std::max(longest_sending_s, sending_s);
    if (sending_s > 0) by_links_s = std::max(by_links_s, sending_s + tail_s(tier));
  }
  if (longest_sending_s > busiest_s && !costs_.paces_nic)
    stream.busiest_kind = cause_of(fabric_, OtherCause::send_rate);

  const double alone_s = std::max(chain_.seconds, by_links_s);
  stream.flowing_s = std::max(busiest_s, alone_s - tail_s());
  stream.tail_s = alone_s - stream.flowing_s;
  if (chain_.seconds > by_links_s) {
    stream.latency_share = std::max(0.0, chain_.latency_share * alone_s - stream.tail_s) / stream.flowing_s;
  }
  return stream;
}

double seconds_per_byte(const LinkKind& kind, Bytes message) {
  return kind.usable().seconds_for(on_the_wire(message, kind.cable)) / message.real();
}

std::vector<Use> uses_of(const Fabric& fabric, std::span<const LinkLoad> loads, Bytes message) {
  const ByKind per_byte = seconds_per_byte_by_kind(fabric, message);
  std::vector<Use> uses;
  uses.reserve(loads.size());
  for (const LinkLoad& on : loads)
    uses.push_back({on.link, at_full_capacity(fabric, on) * per_byte[kind_of_constraint(fabric, on.link)]});
  return uses;
}

StreamMaker::StreamMaker(const Fabric& fabric, const EngineOptions& options, Progress progress)
    : progress_(std::move(progress)),
      seed_(options.seed),
      load_(constraints_of(fabric), options.seed, options.threads),
      connection_load_(fabric.is_static() ? 0 : fabric.links().size(), options.seed, 1) {
  load_.set_poll([this] { progress_(done_); });
}

std::vector<LinkLoad> StreamMaker::route(const Fabric& fabric, const Stage& stage, std::span<Timing> timings,
                                         std::size_t stages_done) {
  // The last stage may have been cut off with some of its loads added.
  load_.reset(seed_);
  connection_load_.reset(seed_);
  std::uint32_t team = 0;
  const auto report = [&](double share_of_team) {
    done_ =
        static_cast<double>(stages_done) + static_cast<double>(timings.size()) * (team + share_of_team) / stage.teams;
    progress_(done_);
  };
  const Progress within_team = std::cref(report);
  done_ = static_cast<double>(stages_done);
  TeamRouter router(fabric, stage, load_, connection_load_, within_team);
  const bool is_exchange = stage.pattern == Pattern::exchange || stage.pattern == Pattern::uneven;
  const std::uint32_t teams_per_report = is_exchange ? 1 : 1 + 10'000 / stage.team_size;
  std::array<RoutedTeam, 2> routed;  // of this team and the one before, which it usually equals
  for (; team < stage.teams; ++team) {
    if ((team + 1) % teams_per_report == 0) report(0);
    router.add_team(team, routed[team % 2]);
    if (routed[0] == routed[1]) continue;
    for (Timing& timing : timings) timing.add_team(routed[team % 2]);
  }
  return load_.take();
}

Stream StreamMaker::make(const Fabric& fabric, const Stage& stage) {
  Timing timing(fabric, stage);
  const std::vector<LinkLoad> loads = route(fabric, stage, {&timing, 1}, 0);
  Stream stream = timing.stream({fabric, loads});
  stream.uses = uses_of(fabric, loads, stage.message);
  return stream;
}

AlikeStreams StreamMaker::make_alike(const Fabric& fabric, std::span<const Stage* const> stages,
                                     std::size_t stages_done) {
  std::vector<Timing> timings;
  timings.reserve(stages.size());
  for (const Stage* stage : stages) timings.emplace_back(fabric, *stage);
  AlikeStreams alike{.loads = route(fabric, *stages.front(), timings, stages_done)};
  const LoadsByKind by_kind(fabric, alike.loads);
  for (const Timing& timing : timings) alike.streams.push_back(timing.stream(by_kind));
  return alike;
}

}  // namespace podsim
