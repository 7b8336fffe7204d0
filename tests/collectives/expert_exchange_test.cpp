#include "collectives/expert_exchange.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "library/candidates.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

using ChipPair = std::pair<Chip, Chip>;
using PairBytes = std::map<ChipPair, double>;

PairBytes bytes_between_chips(const Program& program) {
  PairBytes bytes;
  for (const Stage& stage : program.stages) {
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      const std::vector<Chip> members = stage.members(team);
      for (const Chip from : members) {
        for (const Chip to : members) {
          if (from == to) continue;
          const Bytes size = stage.pattern == Pattern::uneven ? stage.size_between(from, to) : stage.message;
          if (size.count > 0) bytes[{from, to}] += size.real();
        }
      }
    }
  }
  return bytes;
}

/// One small group, whose every possible token can be listed.
struct SmallGroup {
  std::vector<Chip> chips;  // by rank
  std::uint32_t domain_chips;
  ExpertRouting routing;

  std::uint32_t domain_of(Chip chip) const { return chip / domain_chips; }

  std::vector<Chip> chips_of_experts() const {
    std::vector<Chip> holders;
    for (std::size_t rank = 0; rank < chips.size(); ++rank) {
      const std::size_t held = routing.experts / chips.size() + (rank < routing.experts % chips.size() ? 1 : 0);
      holders.insert(holders.end(), held, chips[rank]);
    }
    return holders;
  }

  /// The chips of each token's experts. All tokens are equally likely. With a limit on domains, a token is listed once
  /// for each choice of domains that allows it.
  std::vector<std::vector<Chip>> all_tokens() const {
    const std::vector<Chip> holders = chips_of_experts();
    const std::uint32_t all_domains = (2U << domain_of(std::ranges::max(chips))) - 1;
    std::vector<std::vector<Chip>> tokens;
    for (std::uint32_t domains = 1; domains <= all_domains; ++domains) {
      if (routing.top_domains == 0 ? domains != all_domains
                                   : std::cmp_not_equal(std::popcount(domains), routing.top_domains))
        continue;
      for (std::uint32_t experts = 0; experts < 1U << routing.experts; ++experts) {
        if (std::cmp_not_equal(std::popcount(experts), routing.top_k)) continue;
        std::vector<Chip> token;
        for (std::uint32_t expert = 0; expert < routing.experts; ++expert) {
          if ((experts >> expert & domains >> domain_of(holders[expert]) & 1) != 0) token.push_back(holders[expert]);
        }
        if (token.size() == routing.top_k) tokens.push_back(token);
      }
    }
    return tokens;
  }

  /// The one chip of `domain` that `source` sends to in a program.
  Chip entry_of(const PairBytes& sent, Chip source, std::uint32_t domain) const {
    std::vector<Chip> entries;
    for (const Chip chip : chips) {
      if (domain_of(chip) == domain && sent.contains({source, chip})) entries.push_back(chip);
    }
    REQUIRE(entries.size() == 1);
    return entries.front();
  }

  /// The sends that bring one token from `source` to every chip of its experts, and to no other but its relays.
  std::multiset<ChipPair> sends_of(const std::vector<Chip>& token, Chip source, std::string_view algorithm,
                                   const std::map<std::uint32_t, Chip>& entries) const {
    std::multiset<ChipPair> sends;
    for (const Chip chip : token) {
      const Chip relay = entries.at(domain_of(chip));
      for (const ChipPair& send : {ChipPair{source, relay}, ChipPair{relay, chip}}) {
        if (send.first != send.second && (algorithm == "direct" || !sends.contains(send))) sends.insert(send);
      }
    }
    return sends;
  }

  /// The mean bytes between chips over all tokens. Only the choice of relays is taken from `sent`.
  PairBytes needed_bytes(std::string_view algorithm, const PairBytes& sent) const {
    const std::vector<std::vector<Chip>> tokens = all_tokens();
    PairBytes needed;
    for (const Chip source : chips) {
      std::map<std::uint32_t, Chip> entries;
      for (const Chip chip : chips) {
        const bool is_relayed = algorithm == "per-domain" && domain_of(chip) != domain_of(source);
        entries[domain_of(chip)] = is_relayed ? entry_of(sent, source, domain_of(chip)) : source;
      }
      for (const std::vector<Chip>& token : tokens) {
        for (const ChipPair& send : sends_of(token, source, algorithm, entries))
          needed[send] += routing.tokens * routing.token_bytes / static_cast<double>(tokens.size());
      }
    }
    return needed;
  }
};

Program expert_program(const Rig& rig, Collective collective, const ExpertRouting& routing, std::string_view algorithm,
                       const std::vector<Chip>& chips, std::size_t group_size) {
  const CallGroups groups =
      call_on(rig.fabric.blueprint(), collective, {}, chips, static_cast<std::uint32_t>(group_size)).groups;
  const CollectiveCall call = expert_call_of(groups, collective, routing, algorithm);
  return lower(call, candidates_for(call, rig.system.library).front(), rig.system.library);
}

void check_every_token(const Rig& rig, const SmallGroup& group) {
  for (const std::string_view algorithm : {"direct", "per-rank", "per-domain"}) {
    CAPTURE(algorithm, group.chips, group.routing.experts, group.routing.top_k, group.routing.top_domains);
    const auto bytes_of = [&](Collective collective) {
      return bytes_between_chips(
          expert_program(rig, collective, group.routing, algorithm, group.chips, group.chips.size()));
    };
    const PairBytes sent = bytes_of(Collective::dispatch);
    const PairBytes returned = bytes_of(Collective::combine);
    const PairBytes needed = group.needed_bytes(algorithm, sent);
    REQUIRE(sent.size() == needed.size());
    REQUIRE(returned.size() == needed.size());
    for (const auto& pair : needed) {
      CHECK_THAT(sent.at(pair.first), near(pair.second, 1e-6));
      CHECK(returned.at({pair.first.second, pair.first.first}) == sent.at(pair.first));
    }
  }
}

std::vector<Chip> first_chips(std::uint32_t count) {
  std::vector<Chip> chips(count);
  std::iota(chips.begin(), chips.end(), 0U);
  return chips;
}

TEST_CASE("a dispatch carries exactly what every possible token needs, and a combine returns it", "[collectives]") {
  const Rig rig("h100 ranks=12 ranks_per_domain=3");
  Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<Chip> chips = first_chips(12);
    for (std::size_t left = chips.size(); left > 1 && trial % 4 != 0; --left)
      std::swap(chips[left - 1], chips[random.below(left)]);
    chips.resize(2 + random.below(8));
    const std::uint32_t experts = 2 + random.below(11);
    const ExpertRouting routing{random.pick({1.0, 500.0}), std::max(experts, static_cast<std::uint32_t>(chips.size())),
                                1 + random.below(std::min(experts, 4U)), 0, 1e9};
    check_every_token(rig, {chips, 3, routing});
  }
  for (const std::uint32_t top_domains : {1U, 2U, 3U})
    check_every_token(rig, {first_chips(12), 3, {100, 12, 3, top_domains, 1e9}});
}

TEST_CASE("per-domain keeps to the rails, and its lone chunk waits for the network", "[collectives]") {
  const Rig rig("h100 ranks=256");
  const ExpertRouting routing{4096, 256, 8, 4, token_bytes(7168, true)};
  CHECK(routing.token_bytes == 7168 + 56 * 4);
  const Program dispatch = expert_program(rig, Collective::dispatch, routing, "per-domain", first_chips(256), 64);
  REQUIRE(dispatch.stages.size() == 3);
  CHECK(dispatch.stages[2].after == std::vector<StageId>{0, 1});
  for (const auto& sent : bytes_between_chips(dispatch)) {
    const auto [from, to] = sent.first;
    CHECK((from / 64 == to / 64 && (from / 8 == to / 8 || from % 8 == to % 8)));
  }
  const Program combine = expert_program(rig, Collective::combine, routing, "per-domain", first_chips(256), 64);
  CHECK(combine.successors().front() == std::vector<StageId>{1, 2});
  CHECK(expert_program(rig, Collective::dispatch, routing, "per-domain", first_chips(256), 8).stages.size() == 1);
}

TEST_CASE("skew moves a token's copies, but gives no expert more than one", "[collectives]") {
  // Weights of 1, 1/8 and 1/27 would give the first of three experts 1.72 of two picks. The others share one, 27 to 8.
  const ExpertDemand demand({.experts = 3, .top_k = 2, .skew = 3}, {0, 0, 1});
  CHECK_THAT(demand.copies(0), near(1));
  CHECK_THAT(demand.copies(1), near(27.0 / 35));
  CHECK_THAT(demand.rank_chance(2), near(8.0 / 35));
  CHECK_THAT(demand.domain_chance(0), near(1));
}

TEST_CASE("a token's chances are consistent under any skew and limit", "[collectives]") {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::uint32_t> domains{0};
    for (std::uint32_t more = random.below(40); more > 0; --more)
      domains.push_back(domains.back() + (random.below(4) == 0 ? 1 : 0));
    ExpertRouting routing{.experts = 1 + random.below(100), .top_domains = random.below(5)};
    routing.top_k = 1 + random.below(std::min(routing.experts, 10U));
    routing.skew = random.pick({0.0, 0.3, 1.0, 4.0, 100.0});
    CAPTURE(trial);
    const ExpertDemand demand(routing, domains);
    double copies = 0;
    bool ordered = true;
    for (std::uint32_t rank = 0; rank < domains.size(); ++rank) {
      copies += demand.copies(rank);
      const double of_domain = demand.domain_chance(domains[rank]);
      ordered &= demand.rank_chance(rank) <= std::min(demand.copies(rank) * (1 + 1e-9), of_domain) && of_domain <= 1;
      ordered &= (demand.rank_chance(rank) > 0) == (demand.copies(rank) > 0);
    }
    CHECK(ordered);
    CHECK_THAT(copies, near(routing.top_k));
    double reached = 0;
    for (std::uint32_t domain = 0; domain <= domains.back(); ++domain) reached += demand.domain_chance(domain);
    if (routing.top_domains > 0)
      CHECK(reached <= std::max(routing.top_domains, least_top_domains(routing, domains)) + 1e-9);
  }
}

TEST_CASE("no dispatch or combine beats its bound, on any fabric or engine", "[collectives]") {
  Random random(3);
  for (const std::string& fabric : assorted_fabrics()) {
    const std::uint32_t ranks = Rig(fabric).fabric.chips();
    const std::string line = fmt::format(
        "{} collective={} algorithm={} experts={} top_k=2 top_domains={} hidden=2048 rank_tokens=64 skew={} "
        "placement={}",
        fabric, random.pick({"dispatch", "combine"}), random.pick({"direct", "per-rank", "per-domain", "per-domain"}),
        2 * ranks + random.pick({0U, 0U, 3U}), random.pick({0, 2}), random.pick({0, 0, 1}),
        random.pick({"packed", "packed", "random"}));
    for (const char* engine : {" engine=flow", " engine=packet"}) {
      CAPTURE(line, engine);
      const Table rows = rows_of(line + engine);
      REQUIRE(to_text(rows.at("status", 0)) == "ok");
      CHECK(to_number(rows.at("time_s", 0)) >= to_number(rows.at("bound_s", 0)) * (1 - 1e-9));
    }
  }
}

}  // namespace
}  // namespace podsim::test
