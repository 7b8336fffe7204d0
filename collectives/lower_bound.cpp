#include "collectives/lower_bound.h"

#include <algorithm>
#include <cmath>

#include "collectives/expert_layout.h"
#include "topology/concurrent_flow.h"

namespace podsim {
namespace {

/// How many whole buffers must cross a cut, in the direction that has more.
double buffers_across(const Cut& cut, Collective collective, const Grouping& grouping) {
  std::array<double, 2> buffers{};  // outwards and inwards
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    const auto is_inside = [&](std::uint32_t position) {
      return cut.inside[grouping.member(group, position % grouping.size)];
    };
    double inside = 0;
    double exits = 0;
    for (std::uint32_t position = 0; position < grouping.size; ++position) {
      inside += is_inside(position) ? 1 : 0;
      exits += collective == Collective::send_recv && is_inside(position) && !is_inside(position + 1) ? 1 : 0;
    }
    if (inside == 0 || inside == grouping.size) continue;
    const double share = inside / grouping.size;
    switch (collective) {
      case Collective::all_reduce:
        buffers[0] += 1;
        break;
      case Collective::all_to_all:
        buffers[0] += inside * (1 - share);
        break;
      case Collective::send_recv:
        buffers[0] += exits;
        break;
      case Collective::broadcast:
        buffers.at(is_inside(grouping.root_of(group)) ? 0 : 1) += 1;
        break;
      default:
        buffers = {buffers[0] + share, buffers[1] + 1 - share};
    }
  }
  return std::ranges::max(buffers);
}

/// How many times a rank's tokens must cross a cut in one group's dispatch: outwards, and inwards. A token crosses at
/// least once if the far side needs it, and that is at least as likely as that the far ranks of any one domain do.
std::array<double, 2> tokens_across(const Cut& cut, const Grouping& grouping, std::uint32_t group,
                                    const ExpertLayout& layout, const ExpertDemand& demand) {
  std::array<double, 2> ranks{};  // outside and inside, as are the next two
  std::array<double, 2> chance{};
  std::array<std::vector<std::uint32_t>, 2> of_domain;
  for (std::uint32_t domain = 0; domain < layout.domains(); ++domain) {
    for (const std::uint32_t rank : layout.ranks_of(domain))
      of_domain.at(cut.inside[grouping.member(group, rank)] ? 1 : 0).push_back(rank);
    for (std::size_t side = 0; side < 2; ++side) {
      ranks.at(side) += static_cast<double>(of_domain.at(side).size());
      const double needed = std::min(demand.chance_of_any(domain, of_domain.at(side)), demand.domain_chance(domain));
      chance.at(side) = std::max(chance.at(side), needed);
      of_domain.at(side).clear();
    }
  }
  return {ranks[1] * chance[0], ranks[0] * chance[1]};
}

/// The bytes that a program's messages take out of and into each chip and each cut.
struct ProgramBytes {
  std::array<std::vector<double>, 2> by_chip;
  std::vector<std::array<double, 2>> by_cut;

  void add_pair(const std::vector<Cut>& cuts, Chip from, Chip to, Bytes size) {
    by_chip[0][from] += size.real();
    by_chip[1][to] += size.real();
    for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
      const bool leaves = cuts[cut].inside[from];
      if (leaves != cuts[cut].inside[to]) by_cut[cut][leaves ? 0 : 1] += size.real();
    }
  }

  /// Adds all the pairs of one team of a stage that is sized by receiver, and returns the largest size.
  Bytes add_by_receiver(const std::vector<Cut>& cuts, const Stage& stage, const std::vector<Chip>& members) {
    std::vector<Bytes> sizes;
    double total = 0;
    for (const Chip to : members) total += sizes.emplace_back(stage.size_between(to, to)).real();
    for (std::size_t member = 0; member < members.size(); ++member) {
      by_chip[0][members[member]] += total - sizes[member].real();
      by_chip[1][members[member]] += (stage.team_size - 1) * sizes[member].real();
    }
    for (std::size_t cut = 0; cut < cuts.size(); ++cut) {
      double chips_inside = 0;
      double bytes_inside = 0;
      for (std::size_t member = 0; member < members.size(); ++member) {
        if (!cuts[cut].inside[members[member]]) continue;
        ++chips_inside;
        bytes_inside += sizes[member].real();
      }
      by_cut[cut][0] += chips_inside * (total - bytes_inside);
      by_cut[cut][1] += (stage.team_size - chips_inside) * bytes_inside;
    }
    return std::ranges::max(sizes);
  }
};

}  // namespace

LowerBound::LowerBound(const Fabric& fabric)
    : fabric_(fabric),
      cuts_(narrow_cuts(fabric)),
      domain_chips_(fabric.blueprint().domain_chips),
      domains_(fabric.blueprint().domains()),
      switches_reduce_(fabric.blueprint().hardware.scale_up.value_or(ScaleUp{}).switches_reduce) {
  for (Chip chip = 0; chip < fabric.chips(); ++chip) {
    double& all_ports = chip_rates_.emplace_back();
    for (const LinkId link : fabric.links_from(chip)) {
      const double rate = best_rate(fabric, link).bytes_per_second;
      if (fabric.kind_of(link).tier == Tier::scale_out) nics_ += rate;
      all_ports += rate;
    }
  }
}

/// The bound for an all-reduce from its total traffic. Among m chips or domains, where nothing between them can add,
/// each element takes 2 (m - 1) sends, however those are shared out.
double LowerBound::reduction_seconds(const Grouping& grouping, Bytes size) const {
  double further_domains = 0;
  double all_ports = 0;
  std::vector<std::uint32_t> last_group(domains_, grouping.count());  // by domain
  for (std::uint32_t group = 0; group < grouping.count(); ++group, --further_domains) {
    for (std::uint32_t position = 0; position < grouping.size; ++position) {
      all_ports += chip_rates_[grouping.member(group, position)];
      if (std::exchange(last_group[grouping.member(group, position) / domain_chips_], group) != group) {
        ++further_domains;
      }
    }
  }

  const double between_domains = further_domains == 0 ? 0 : 2 * further_domains / nics_;
  const double between_chips = switches_reduce_ ? 0 : 2.0 * (grouping.ranks - grouping.count()) / all_ports;
  return size.real() * std::max(between_domains, between_chips);
}

double LowerBound::seconds(const ExpertRouting& routing, const Grouping& grouping) const {
  if (grouping.size < 2) return 0;
  double seconds_per_byte = 0;
  std::vector<std::array<double, 2>> by_cut(cuts_.size());
  for (const GroupsOfExpertLayout& like : lay_out_experts(grouping, domain_chips_)) {
    const ExpertDemand demand(routing, like.layout.domain_of_rank());
    for (const std::uint32_t group : like.groups) {
      for (std::uint32_t rank = 0; rank < grouping.size; ++rank) {
        const double received = (grouping.size - 1) * demand.rank_chance(rank);
        if (received > 0)
          seconds_per_byte = std::max(seconds_per_byte, received / chip_rates_[grouping.member(group, rank)]);
      }
      for (std::size_t cut = 0; cut < cuts_.size(); ++cut) {
        const std::array<double, 2> across = tokens_across(cuts_[cut], grouping, group, like.layout, demand);
        by_cut[cut] = {by_cut[cut][0] + across[0], by_cut[cut][1] + across[1]};
      }
    }
  }
  for (std::size_t cut = 0; cut < cuts_.size(); ++cut)
    seconds_per_byte = std::max(seconds_per_byte, std::ranges::max(by_cut[cut]) / cuts_[cut].capacity.bytes_per_second);
  // The time is infinite if a chip is cut off, which the run itself reports.
  return std::isinf(seconds_per_byte) ? 0 : seconds_per_byte * routing.tokens * routing.token_bytes;
}

double LowerBound::seconds(const Program& program) const {
  ProgramBytes sums{{std::vector<double>(chip_rates_.size()), std::vector<double>(chip_rates_.size())},
                    std::vector<std::array<double, 2>>(cuts_.size())};
  double seconds = 0;
  for (const Stage& stage : program.stages) {
    const auto add = [&](Chip from, Chip to, Bytes size) {
      sums.add_pair(cuts_, from, to, size);
      seconds = std::max(seconds, stage.wait.seconds() + this->seconds(from, to, size));
    };
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      const std::vector<Chip> members = stage.members(team);
      if (!stage.sized_by_receiver) {
        for_each_pair(stage, members, add);
        continue;
      }
      // The slowest chip takes part in one of the largest messages, as its sender or as its receiver.
      const Bytes largest = sums.add_by_receiver(cuts_, stage, members);
      const Chip slowest = std::ranges::min(members, {}, [&](Chip chip) { return chip_rates_[chip]; });
      seconds = std::max(seconds, stage.wait.seconds() + this->seconds(slowest, slowest, largest));
    }
  }
  for (Chip chip = 0; chip < chip_rates_.size(); ++chip) {
    const double bytes = std::max(sums.by_chip[0][chip], sums.by_chip[1][chip]);
    if (bytes > 0) seconds = std::max(seconds, bytes / chip_rates_[chip]);
  }
  for (std::size_t cut = 0; cut < cuts_.size(); ++cut) {
    seconds = std::max(seconds, std::ranges::max(sums.by_cut[cut]) / cuts_[cut].capacity.bytes_per_second);
  }
  return std::isinf(seconds) ? 0 : seconds;  // infinite if a chip is cut off, which the run itself reports
}

double LowerBound::searched_seconds(Collective collective, const Grouping& grouping, BoundEffort effort) const {
  const bool is_regular = fabric_.is_healthy() && !fabric_.blueprint().hardware.graph;
  if (collective == Collective::send_recv || (effort == BoundEffort::slight && is_regular)) return 0;
  // A round searches every link from every rank, and a maximum flow for each rank costs as much as many rounds. A few
  // rounds gain nothing.
  constexpr double rounds_for_cuts = 10;
  const double affordable_rounds =
      (effort == BoundEffort::slight ? 5e6 : 3e8) / grouping.ranks / static_cast<double>(fabric_.links().size());
  if (affordable_rounds < (collective == Collective::all_to_all ? 1 : rounds_for_cuts)) return 0;

  std::vector<std::vector<Chip>> groups(grouping.count());  // each from its root on
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    for (std::uint32_t position = 0; position < grouping.size; ++position)
      groups[group].push_back(grouping.member(group, (grouping.root_of(group) + position) % grouping.size));
  }
  const std::lock_guard lock(mutex_);
  const auto known = searched_.try_emplace({collective, effort, groups});
  double& seconds = known.first->second;
  if (!known.second) return seconds;
  if (collective == Collective::all_to_all) {
    const double rounds =
        affordable_rounds < 10 ? 0 : std::min(affordable_rounds, effort == BoundEffort::slight ? 30.0 : 200.0);
    return seconds = exchange_bound_s(fabric_, groups, static_cast<std::uint32_t>(rounds)) / grouping.size;
  }
  const bool has_shares = collective == Collective::all_gather || collective == Collective::reduce_scatter;
  for (const std::vector<Chip>& group : groups) {
    if (const auto cut = tightest_cut(fabric_, std::span(group).first(has_shares ? group.size() : 1), group))
      seconds = std::max(seconds, buffers_across(*cut, collective, grouping) / cut->capacity.bytes_per_second);
  }
  return seconds;
}

double LowerBound::seconds(Collective collective, const Grouping& grouping, Bytes size, BoundEffort effort) const {
  if (grouping.size < 2 || cuts_.empty()) return 0;
  double seconds = collective == Collective::all_reduce ? reduction_seconds(grouping, size) : 0;
  // The search's sums are rounded, so it must not replace a bound that is exact.
  const double searched = (1 - 1e-9) * size.real() * searched_seconds(collective, grouping, effort);
  seconds = std::max(seconds, searched);
  if (grouping.ranks < chip_rates_.size()) {  // a job on part of the fabric, which every cut may miss
    const double buffers =
        moves_whole_buffer(collective) || collective == Collective::all_reduce ? 1 : 1 - 1.0 / grouping.size;
    seconds = std::max(seconds, buffers * size.real() / chip_rates_[grouping.member(0, 0)]);
  }
  for (const Cut& cut : cuts_) {
    seconds = std::max(seconds, buffers_across(cut, collective, grouping) * cut.capacity.seconds_for(size));
  }
  return seconds;
}

}  // namespace podsim
