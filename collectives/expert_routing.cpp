#include "collectives/expert_routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace podsim {
namespace {

std::vector<double> experts_by_rank(std::uint32_t experts, std::size_t ranks) {
  const std::size_t each = experts / ranks;
  std::vector<double> held(ranks, static_cast<double>(each));
  std::fill_n(held.begin(), experts % ranks, static_cast<double>(each + 1));
  return held;
}

std::vector<double> sums_by_domain(const std::vector<double>& by_rank,
                                   const std::vector<std::uint32_t>& domain_of_rank) {
  std::vector<double> sums(std::ranges::max(domain_of_rank) + 1);
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) sums[domain_of_rank[rank]] += by_rank[rank];
  return sums;
}

/// Divides `total` in proportion to the weights, but gives none more than its cap. The others share what is over: 2
/// with the weights 8, 1 and 1 and caps of 1 gives 1, 0.5 and 0.5.
std::vector<double> capped_shares(double total, const std::vector<double>& weights, const std::vector<double>& caps) {
  std::vector<std::size_t> order;  // those that reach their caps soonest come first
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (weights[index] > 0) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return caps[index] / weights[index]; });
  std::vector<double> weight_left(order.size() + 1);
  for (std::size_t at = order.size(); at-- > 0;) weight_left[at] = weight_left[at + 1] + weights[order[at]];

  std::vector<double> shares(weights.size());
  std::size_t at = 0;
  for (; at < order.size() && total * (weights[order[at]] / weight_left[at]) > caps[order[at]]; ++at) {
    shares[order[at]] = caps[order[at]];
    total -= caps[order[at]];
  }
  for (std::size_t rest = at; rest < order.size(); ++rest)
    shares[order[rest]] = total * (weights[order[rest]] / weight_left[at]);
  return shares;
}

}  // namespace

Bytes ExpertRouting::buffer() const { return {static_cast<std::uint64_t>(std::ceil(tokens * top_k * token_bytes))}; }

double token_bytes(std::uint32_t hidden, bool fp8) {
  return fp8 ? hidden + 4 * std::ceil(hidden / 128.0) : 2.0 * hidden;
}

std::uint32_t least_top_domains(const ExpertRouting& routing, const std::vector<std::uint32_t>& domain_of_rank) {
  std::vector<double> held = sums_by_domain(experts_by_rank(routing.experts, domain_of_rank.size()), domain_of_rank);
  std::erase(held, 0.0);
  std::ranges::sort(held);
  std::uint32_t domains = 0;
  for (double experts = 0; experts < routing.top_k && domains < held.size(); ++domains) experts += held[domains];
  return domains;
}

ExpertDemand::ExpertDemand(const ExpertRouting& routing, const std::vector<std::uint32_t>& domain_of_rank)
    : top_k_(routing.top_k), pool_(routing.experts), held_(experts_by_rank(routing.experts, domain_of_rank.size())) {
  std::vector<double> weights = held_;
  for (std::size_t rank = 0; rank < weights.size(); ++rank) {
    // The floor keeps the ratios of a steep skew finite.
    weights[rank] *= std::max(1e-200, std::pow(static_cast<double>(rank) + 1, -routing.skew));
  }
  copies_ = capped_shares(top_k_, weights, held_);

  const std::vector<double> domain_copies = sums_by_domain(copies_, domain_of_rank);
  picked_.assign(domain_copies.size(), 1);
  if (routing.top_domains > 0) {
    const std::uint32_t limit = std::max(routing.top_domains, least_top_domains(routing, domain_of_rank));
    const auto holders = std::ranges::count_if(domain_copies, [](double copies) { return copies > 0; });
    if (limit < holders) {
      picked_ = capped_shares(limit, domain_copies, picked_);
      pool_ *= limit / static_cast<double>(holders);
    }
  }

  std::vector<std::vector<std::uint32_t>> ranks_of_domain(picked_.size());
  for (std::uint32_t rank = 0; rank < held_.size(); ++rank) {
    ranks_of_domain[domain_of_rank[rank]].push_back(rank);
    rank_chances_.push_back(chance_of_experts(domain_of_rank[rank], held_[rank], copies_[rank]));
  }
  for (std::uint32_t domain = 0; domain < picked_.size(); ++domain)
    domain_chances_.push_back(chance_of_any(domain, ranks_of_domain[domain]));
}

double ExpertDemand::chance_of_any(std::uint32_t domain, const std::vector<std::uint32_t>& ranks) const {
  double experts = 0;
  double copies = 0;
  double likeliest = 0;
  double sum = 0;
  for (const std::uint32_t rank : ranks) {
    experts += held_[rank];
    copies += copies_[rank];
    likeliest = std::max(likeliest, rank_chances_[rank]);
    sum += rank_chances_[rank];
  }
  return std::clamp(chance_of_experts(domain, experts, copies), likeliest, sum);
}

/// The chance that a token needs any of some experts of one domain, of which it is expected to need `copies`.
double ExpertDemand::chance_of_experts(std::uint32_t domain, double experts, double copies) const {
  if (copies == 0) return 0;
  const double if_picked = copies / picked_[domain];
  const double as_even_experts = if_picked / top_k_ * pool_;  // equal to `experts` if all are equally popular
  double none = 1;
  for (std::uint32_t pick = 0; pick < top_k_ && none > 0; ++pick)
    none *= std::max(0.0, 1 - as_even_experts / (pool_ - pick));
  // A token that needs any of the experts needs at least one of them, and at most all.
  return picked_[domain] * std::min({std::max(1 - none, if_picked / experts), if_picked, 1.0});
}

}  // namespace podsim
