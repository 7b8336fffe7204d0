// Schedules that are made here at random go through the writer, and come back through the reader and its verifier.
#include <algorithm>
#include <numeric>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "workloads/msccl/msccl_file.h"
#include "workloads/msccl/msccl_writer.h"
#include "workloads/msccl/schedule_fit.h"
#include "workloads/msccl/thread_blocks.h"

namespace podsim::test {
namespace {

using msccl::ChunkAlgorithm;

constexpr std::size_t simple_protocol = 2;

std::vector<std::uint32_t> ranks_in_order(std::uint32_t ranks) {
  std::vector<std::uint32_t> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<std::uint32_t> shuffled_ranks(std::uint32_t ranks, Random& random) {
  std::vector<std::uint32_t> order = ranks_in_order(ranks);
  for (std::uint32_t index = 1; index < ranks; ++index) std::swap(order[index], order[random.below(index + 1)]);
  return order;
}

std::vector<Position> random_tree(std::uint32_t ranks, std::uint32_t root, Random& random) {
  std::vector<std::uint32_t> order = shuffled_ranks(ranks, random);
  std::iter_swap(order.begin(), std::ranges::find(order, root));
  std::vector<Position> parents(ranks, static_cast<Position>(root));
  for (std::uint32_t index = 1; index < ranks; ++index)
    parents[order[index]] = static_cast<Position>(order[random.below(index)]);
  return parents;
}

/// An all-to-all in which each other member relays a piece with a chance of one in `odds`, or never if that is 0.
Schedule random_paths(std::uint32_t ranks, std::uint32_t pieces, std::uint32_t odds, Random& random) {
  Schedule schedule{.collective = Collective::all_to_all, .ranks = ranks, .pieces = pieces, .first_relay = {0}};
  for (std::uint32_t path = 0; path < ranks * ranks * pieces; ++path) {
    for (const std::uint32_t relay : shuffled_ranks(odds == 0 ? 0 : ranks, random)) {
      if (relay != path / pieces / ranks && relay != path / pieces % ranks && random.below(odds) == 0)
        schedule.relays.push_back(static_cast<Position>(relay));
    }
    schedule.first_relay.push_back(static_cast<std::uint32_t>(schedule.relays.size()));
  }
  return schedule;
}

/// About half of the trees repeat the one before.
Schedule random_schedule(Collective collective, std::uint32_t ranks, std::uint32_t pieces, Random& random) {
  if (collective == Collective::all_to_all) return random_paths(ranks, pieces, ranks, random);
  Schedule schedule{collective, ranks, pieces};
  for (std::uint32_t tree = 0; tree < (collective == Collective::broadcast ? 1 : ranks) * pieces; ++tree) {
    const bool repeats = tree % pieces > 0 && random.below(2) == 0;
    schedule.trees.push_back(repeats ? schedule.trees.back() : random_tree(ranks, tree / pieces, random));
  }
  return schedule;
}

ChunkAlgorithm written_and_read(const ChunkAlgorithm& algorithm) {
  std::ostringstream text;
  msccl::write_msccl(algorithm, text);
  return msccl::parse_msccl(text.str(), "written.xml");
}

ChunkAlgorithm blocks_of(const msccl::MergedSchedule& merged, msccl::Grain grain, bool both_ways, bool paced) {
  const msccl::SendGraph graph = send_graph(merged, grain);
  const auto pace = [&](std::uint32_t from, std::uint32_t to) {
    return msccl::ConnectionPace{1.0 + static_cast<double>(hash(from, to) % 4), both_ways ? 0 : 1.5,
                                 paced ? 1 + (from + to) % 3 : 1};
  };
  return assign_blocks(graph, order_sends(graph, pace, paced ? std::optional(2.0) : std::nullopt), both_ways);
}

/// Whether every step can run if a send needs the connection's earlier messages to have been received.
bool finishes_with_fifos_of_one(const ChunkAlgorithm& algorithm) {
  std::vector<bool> done(algorithm.steps.size());
  std::vector<bool> is_full(algorithm.blocks.size());  // by sending block
  for (bool moved = true; std::exchange(moved, false);) {
    for (msccl::StepIndex index = 0; index < done.size(); ++index) {
      const msccl::ChunkStep& step = algorithm.steps[index];
      const auto is_pending = [&](const auto& earlier) { return earlier && !done[*earlier]; };
      if (done[index] || std::ranges::any_of(algorithm.earlier_than(index), is_pending)) continue;
      if (step.action->sends && is_full[step.block]) continue;
      if (step.action->sends) is_full[step.block] = true;
      if (step.sender) is_full[algorithm.steps[*step.sender].block] = false;
      done[index] = moved = true;
    }
  }
  return std::ranges::count(done, false) == 0;
}

msccl::FittedAlgorithm fitted(const Schedule& schedule, Bytes size, double wanted_s) {
  const Rig rig(fmt::format("ideal-switch ranks={}", schedule.ranks));
  const RunSettings settings = rig.run_settings();
  const std::vector<std::uint32_t> ranks = ranks_in_order(schedule.ranks);
  return msccl::fit_schedule({schedule, ranks},
                             {rig.fabric, rig.system.library, settings, ranks, size, simple_protocol, wanted_s});
}

TEST_CASE("any schedule is written as a correct MSCCL algorithm that small FIFOs cannot deadlock", "[workloads]") {
  for (std::uint64_t seed = 0; seed < 100; seed += PODSIM_FABRIC_STRIDE) {
    Random random(seed);
    const Collective collective = random.pick({Collective::all_gather, Collective::reduce_scatter,
                                               Collective::all_reduce, Collective::broadcast, Collective::all_to_all});
    const std::uint32_t ranks = 2 + random.below(6);
    CAPTURE(seed, name_of(collective), ranks);
    const Schedule schedule = random_schedule(collective, ranks, 1 + random.below(6), random);
    const msccl::MergedSchedule merged(schedule, shuffled_ranks(ranks, random));
    const msccl::Grain grain{random.pick({1U, 2U, 3U}), random.pick({1U, 2U, 64U})};
    const std::uint32_t style = random.below(3);
    const ChunkAlgorithm algorithm = written_and_read(blocks_of(merged, grain, style == 1, style == 2));
    CHECK(algorithm.warnings.empty());
    CHECK(collective_of(algorithm.goal) == collective);
    CHECK(finishes_with_fifos_of_one(algorithm));
    const auto sends = std::ranges::count_if(algorithm.steps, [](const auto& step) { return step.action->sends; });
    CHECK(static_cast<std::uint64_t>(sends) == count_hops(merged, grain));
  }
}

TEST_CASE("equal trees become one step, and a full thread block goes on in another channel", "[workloads]") {
  // Three of the root's four pieces go down the chain 0, 1, 2, and one down the chain 0, 2, 1.
  const Schedule schedule{Collective::broadcast, 3, 4, {{0, 0, 1}, {0, 2, 0}, {0, 0, 1}, {0, 0, 1}}};
  const msccl::MergedSchedule merged(schedule, {0, 1, 2});
  CHECK(count_hops(merged, {1, 64}) == 4);

  // 600 sends from rank 0 to rank 1 fill two blocks of 255, and begin a third.
  const ChunkAlgorithm fine = written_and_read(blocks_of(merged, {200, 1}, false, false));
  CHECK(fine.warnings.empty());
  CHECK(!runtime_limit_passed(fine));
  CHECK(std::ranges::max(fine.blocks, {}, &msccl::ThreadBlock::channel).channel == 2);
  CHECK(std::ranges::max(fine.steps, {}, &msccl::ChunkStep::count).count == 71);
}

TEST_CASE("a schedule with too many peers gets blocks that work both ways, or is said not to fit",
          "[workloads][slow]") {
  Random random(0);
  // A block for each direction of 109 peers, and one that copies, would be 219.
  const ChunkAlgorithm fits = fitted(random_paths(110, 1, 0, random), {110'000}, 1).algorithm;
  CHECK(!runtime_limit_passed(fits));
  CHECK(fits.blocks.size() == 110 * 110);
  CHECK(finishes_with_fifos_of_one(fits));

  const Schedule star{Collective::broadcast, 217, 1, {std::vector<Position>(217, 0)}};
  CHECK_THAT(runtime_limit_passed(fitted(star, {1000}, 1).algorithm).value_or(""), says("217 thread blocks"));
}

TEST_CASE("a chain is cut finely enough to run at the rate of one link", "[workloads]") {
  // Each of the 7 hops needs 1 ms at 50 GB/s, so whole chunks would take 7 ms.
  const Schedule chain{Collective::broadcast, 8, 1, {{0, 0, 1, 2, 3, 4, 5, 6}}};
  const msccl::FittedAlgorithm fit = fitted(chain, {50'000'000}, 1e-3);
  CHECK(fit.replay_s > 1e-3);
  CHECK(fit.replay_s < 1.025e-3);
}

}  // namespace
}  // namespace podsim::test
