// `direct` and `per-rank` are one exchange. `per-domain` has three stages, of which the first two run at once:
//
//   across domains   each token once to its relay in each other domain that needs it  --+
//                                                                                       +--> last chunk
//   inside domains   a rank's own tokens, and those that it relays as they arrive     --+
//
// The last chunk is what a relay can pass on only after the network has finished. A combine begins with that stage.
#include "collectives/expert_exchange.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "collectives/expert_layout.h"

namespace podsim {
namespace {

/// A relay passes tokens on in chunks, each of which stands for this many of a sender's tokens. The value is assumed.
constexpr double relay_chunk_tokens = 32;

Bytes rounded_bytes(double bytes) { return {static_cast<std::uint64_t>(std::ceil(bytes * (1 - 1e-12)))}; }

/// One stage of a dispatch, in the ranks of one group.
struct ExpertHop {
  std::string_view name;

  /// The bytes that one rank sends to another of its team.
  std::function<double(std::uint32_t from, std::uint32_t to)> bytes;

  std::vector<std::vector<std::uint32_t>> teams;  // of equal sizes
  bool is_even = false;                           // whether all pairs of all teams have the same bytes
  bool uses_scale_up = true;
};

/// What the stages of one layout refer to.
struct ExpertPlan {
  ExpertLayout layout;
  ExpertDemand demand;
  double rank_bytes;  // of a rank's tokens, each counted once
  bool ranks_alike;   // whether all ranks hold as many experts, and as popular
};

bool are_ranks_alike(const ExpertRouting& routing, const ExpertLayout& layout) {
  const bool limited = routing.top_domains > 0 && routing.top_domains < layout.domains();
  return routing.skew == 0 && routing.experts % layout.ranks() == 0 && (!limited || layout.rails() > 0);
}

bool has_relays(const Algorithm& algorithm, const ExpertLayout& layout) {
  return algorithm.name == "per-domain" && layout.domains() > 1 && layout.domains() < layout.ranks();
}

std::vector<std::vector<std::uint32_t>> one_team_of(std::uint32_t ranks) {
  std::vector<std::uint32_t> team(ranks);
  std::iota(team.begin(), team.end(), 0U);
  return {team};
}

ExpertHop single_hop(const std::shared_ptr<const ExpertPlan>& plan, const Algorithm& algorithm) {
  const auto bytes = [plan, per_expert = algorithm.name == "direct"](std::uint32_t /*from*/, std::uint32_t to) {
    return plan->rank_bytes * (per_expert ? plan->demand.copies(to) : plan->demand.rank_chance(to));
  };
  return {name_of(algorithm.collective), bytes, one_team_of(plan->layout.ranks()), plan->ranks_alike};
}

ExpertHop hop_across_domains(const std::shared_ptr<const ExpertPlan>& plan) {
  const ExpertLayout& layout = plan->layout;
  const auto bytes = [plan](std::uint32_t from, std::uint32_t to) {
    const std::uint32_t domain = plan->layout.domain_of_rank()[to];
    return plan->layout.relay(from, domain) == to ? plan->rank_bytes * plan->demand.domain_chance(domain) : 0;
  };
  ExpertHop hop{"across domains", bytes, {}, plan->ranks_alike && layout.rails() > 0, false};
  if (layout.rails() == 0) hop.teams = one_team_of(layout.ranks());
  for (std::uint32_t rail = 0; rail < layout.rails(); ++rail) {
    std::vector<std::uint32_t>& team = hop.teams.emplace_back();
    for (std::uint32_t domain = 0; domain < layout.domains(); ++domain) team.push_back(layout.ranks_of(domain)[rail]);
  }
  return hop;
}

/// By rank, how many ranks of other domains it relays for.
std::vector<double> count_relayed(const ExpertLayout& layout) {
  std::vector<double> relayed(layout.ranks(), layout.rails() > 0 ? layout.domains() - 1 : 0);
  for (std::uint32_t rank = 0; rank < layout.ranks() && layout.rails() == 0; ++rank) {
    for (std::uint32_t domain = 0; domain < layout.domains(); ++domain) {
      if (domain != layout.domain_of_rank()[rank]) ++relayed[layout.relay(rank, domain)];
    }
  }
  return relayed;
}

/// The hop in which each rank passes on the share `own` of its own tokens, and `relayed` of those that it relays.
ExpertHop hop_inside_domains(const std::shared_ptr<const ExpertPlan>& plan, std::string_view name, double own,
                             double relayed) {
  const ExpertLayout& layout = plan->layout;
  const auto bytes = [=, senders = count_relayed(layout)](std::uint32_t from, std::uint32_t to) {
    const std::vector<std::uint32_t>& domain = plan->layout.domain_of_rank();
    if (domain[from] != domain[to]) return 0.0;
    return plan->rank_bytes * (own + relayed * senders[from]) * plan->demand.rank_chance(to);
  };
  ExpertHop hop{name, bytes, {}, plan->ranks_alike && layout.rails() > 0};
  if (layout.rails() == 0) hop.teams = one_team_of(layout.ranks());
  for (std::uint32_t domain = 0; domain < layout.domains() && layout.rails() > 0; ++domain)
    hop.teams.push_back(layout.ranks_of(domain));
  return hop;
}

struct HopExtremes {
  double message = 0;    // the bytes of the largest message
  double nic_bytes = 0;  // the most that one rank sends to other domains, or receives from them
};

/// `peers` is the most ranks of other domains that one rank sends to in the hop.
HopExtremes extremes_of(const ExpertHop& hop, const ExpertLayout& layout, std::uint32_t peers) {
  if (hop.is_even) {
    const double message = hop.bytes(hop.teams[0][0], hop.teams[0][1]);
    return {message, peers * message};
  }
  HopExtremes most;
  for (const std::vector<std::uint32_t>& team : hop.teams) {
    for (const std::uint32_t rank : team) {
      double sent = 0;
      double received = 0;
      for (const std::uint32_t peer : team) {
        if (peer != rank) most.message = std::max(most.message, hop.bytes(rank, peer));
        if (layout.domain_of_rank()[rank] == layout.domain_of_rank()[peer]) continue;
        sent += hop.bytes(rank, peer);
        received += hop.bytes(peer, rank);
      }
      most.nic_bytes = std::max({most.nic_bytes, sent, received});
    }
  }
  return most;
}

/// Adds the stages of the groups that have one layout.
class ExpertStages {
 public:
  ExpertStages(const Algorithm& algorithm, const Grouping& grouping, std::vector<std::uint32_t> groups,
               const LibraryParameters& library, Program& program)
      : algorithm_(algorithm),
        grouping_(grouping),
        groups_(std::make_shared<const std::vector<std::uint32_t>>(std::move(groups))),
        library_(library),
        program_(program) {}

  void add_all(const std::shared_ptr<const ExpertPlan>& plan, double tokens) {
    const ExpertLayout& layout = plan->layout;
    if (!has_relays(algorithm_, layout)) {
      std::size_t fewest = layout.ranks();
      for (std::uint32_t domain = 0; domain < layout.domains(); ++domain)
        fewest = std::min(fewest, layout.ranks_of(domain).size());
      add(single_hop(plan, algorithm_), layout, layout.ranks() - static_cast<std::uint32_t>(fewest), {});
      return;
    }
    const bool combines = algorithm_.collective == Collective::combine;
    const double chunk = std::min(1.0, relay_chunk_tokens / tokens);
    const ExpertHop lone_chunk = hop_inside_domains(plan, combines ? "first chunk" : "last chunk", 0, chunk);
    const std::vector<StageId> first = combines ? add(lone_chunk, layout, 0, {}) : std::vector<StageId>{};
    std::vector<StageId> both = add(hop_across_domains(plan), layout, layout.domains() - 1, first);
    for (const StageId id : add(hop_inside_domains(plan, "inside domains", 1, 1 - chunk), layout, 0, first))
      both.push_back(id);
    if (!combines) add(lone_chunk, layout, 0, both);
  }

 private:
  /// Returns the new stage's id, or no id if the hop has nothing to send.
  std::vector<StageId> add(ExpertHop hop, const ExpertLayout& layout, std::uint32_t peers, std::vector<StageId> after) {
    const HopExtremes most = extremes_of(hop, layout, peers);
    if (most.message == 0) return {};
    const ExpertKernels& kernels = library_.experts;
    Stage stage{.name = hop.name,
                .pattern = hop.is_even ? Pattern::exchange : Pattern::uneven,
                .teams = static_cast<std::uint32_t>(hop.teams.size() * groups_->size()),
                .team_size = static_cast<std::uint32_t>(hop.teams.front().size()),
                .message = rounded_bytes(most.message),
                .after = std::move(after)};
    stage.wait = (stage.after.empty() ? kernels.launch_latency : Time{}) + kernels.peer_latency * peers;
    stage.costs.step_latency[index_of(Tier::scale_out)] = kernels.network_latency;
    if (hop.uses_scale_up) stage.costs.send_rate = kernels.send_rate;
    if (most.nic_bytes > 0 && kernels.nic_share < 1) {
      stage.costs.paces_nic = true;
      stage.costs.connection_rate[index_of(Tier::scale_out)] =
          library_.nic_rate * (kernels.nic_share * most.message / most.nic_bytes);
    }

    const auto shared = std::make_shared<const ExpertHop>(std::move(hop));
    stage.members = [shared, grouping = grouping_, groups = groups_](std::uint32_t team) {
      std::vector<Chip> members = shared->teams[team % shared->teams.size()];
      for (Chip& member : members) member = grouping.member((*groups)[team / shared->teams.size()], member);
      return members;
    };
    if (!shared->is_even) {
      const bool mirrored = algorithm_.collective == Collective::combine;
      stage.size_between = [shared, grouping = grouping_, mirrored](Chip from, Chip to) {
        if (mirrored) std::swap(from, to);
        return rounded_bytes(shared->bytes(grouping.position_of(from), grouping.position_of(to)));
      };
    }
    return {program_.add(std::move(stage))};
  }

  const Algorithm& algorithm_;
  const Grouping& grouping_;
  std::shared_ptr<const std::vector<std::uint32_t>> groups_;
  const LibraryParameters& library_;
  Program& program_;
};

/// Orders the peers of an even exchange among a whole torus by displacement, so that it can be folded.
void allow_folding(const Groups& groups, Program& program) {
  const GroupLayout& layout = groups.by_layout.front().layout;
  if (groups.grouping.count() > 1 || groups.grouping.rank_map || groups.span_domains || !layout.torus) return;
  for (Stage& stage : program.stages) {
    if (stage.pattern != Pattern::exchange) continue;
    stage.peer = [torus = *layout.torus](std::uint32_t rank, std::uint32_t offset) {
      return torus.shift(rank, torus.position(offset));
    };
    stage.same_from_every_chip = true;
  }
}

}  // namespace

std::vector<Algorithm> expert_algorithms() {
  std::vector<Algorithm> entries;
  for (const Collective collective : {Collective::dispatch, Collective::combine}) {
    for (const std::string_view name : {"direct", "per-rank", "per-domain"})
      entries.push_back({.name = name, .collective = collective, .build = nullptr, .offered_by_plain_name = false});
  }
  return entries;
}

Program build_expert_exchange(const Algorithm& algorithm, const ExpertRouting& routing, const Groups& groups,
                              const LibraryParameters& library) {
  Program program;
  if (groups.grouping.size < 2 || routing.buffer().count == 0) return program;
  for (const GroupsOfExpertLayout& like : lay_out_experts(groups.grouping, groups.domain_chips)) {
    const auto plan = std::make_shared<const ExpertPlan>(
        ExpertPlan{like.layout, ExpertDemand(routing, like.layout.domain_of_rank()),
                   routing.tokens * routing.token_bytes, are_ranks_alike(routing, like.layout)});
    if (!groups.apart) {
      ExpertStages(algorithm, groups.grouping, like.groups, library, program).add_all(plan, routing.tokens);
      continue;
    }
    for (const std::uint32_t group : like.groups)
      ExpertStages(algorithm, groups.grouping, {group}, library, program).add_all(plan, routing.tokens);
  }
  allow_folding(groups, program);
  return program;
}

bool lists_pairs(const Algorithm& algorithm, const ExpertRouting& routing, const Groups& groups) {
  return std::ranges::any_of(lay_out_experts(groups.grouping, groups.domain_chips), [&](const auto& like) {
    return !are_ranks_alike(routing, like.layout) || (has_relays(algorithm, like.layout) && like.layout.rails() == 0);
  });
}

}  // namespace podsim
