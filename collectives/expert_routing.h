// How the tokens of a mixture of experts pick their experts, and the expected counts that follow.
//
// A token picks k distinct experts of E, evenly at random. It then needs a set of m experts with the chance
// 1 - C(E - m, k) / C(E, k). With a limit of M domains among D, it first picks M domains, and then k of their experts.
// docs/experts.md says how unequal domains and skew enter.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "core/units.h"

namespace podsim {

struct ExpertRouting {
  double tokens = 0;              // on each rank
  std::uint32_t experts = 1;      // of one group, dealt to its ranks in order; the first ranks hold any that are over
  std::uint32_t top_k = 1;        // the experts that each token visits
  std::uint32_t top_domains = 0;  // the most domains that a token may reach; 0 for no limit
  double token_bytes = 0;
  double skew = 0;  // the experts of a group's k-th rank are picked in proportion to 1 / k^skew

  auto operator<=>(const ExpertRouting&) const = default;

  /// A rank's whole buffer, with a copy of each token for each of its experts.
  Bytes buffer() const;
};

/// The bytes of one token's hidden state. In FP8 it also carries 4 bytes of scale for each 128 values.
double token_bytes(std::uint32_t hidden, bool fp8);

/// Returns the fewest domains that hold `top_k` experts whichever domains they are. `domain_of_rank` is as below.
std::uint32_t least_top_domains(const ExpertRouting& routing, const std::vector<std::uint32_t>& domain_of_rank);

/// What one token asks of the ranks and domains of a group. It is the same whichever rank the token is on.
class ExpertDemand {
 public:
  /// `domain_of_rank` numbers the group's domains from 0, without gaps. A limit on domains that is below
  /// `least_top_domains` is raised to that.
  ExpertDemand(const ExpertRouting& routing, const std::vector<std::uint32_t>& domain_of_rank);

  /// The expected number of the token's experts that the rank holds.
  double copies(std::uint32_t rank) const { return copies_[rank]; }

  /// The chance that the rank holds any of the token's experts.
  double rank_chance(std::uint32_t rank) const { return rank_chances_[rank]; }

  /// The chance that the domain holds any of them.
  double domain_chance(std::uint32_t domain) const { return domain_chances_[domain]; }

  /// The chance that any of these ranks, which are all in `domain`, holds any of them.
  double chance_of_any(std::uint32_t domain, const std::vector<std::uint32_t>& ranks) const;

 private:
  double chance_of_experts(std::uint32_t domain, double experts, double copies) const;

  std::uint32_t top_k_;
  double pool_;                         // the experts among which a token picks, once it has picked its domains
  std::vector<double> held_;            // by rank: its experts
  std::vector<double> copies_;          // by rank
  std::vector<double> picked_;          // by domain: the chance that it is one of the token's top domains
  std::vector<double> rank_chances_;    // by rank
  std::vector<double> domain_chances_;  // by domain
};

}  // namespace podsim
