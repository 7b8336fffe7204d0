#include "workloads/msccl/schedule_fit.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/error.h"
#include "workloads/engines.h"
#include "workloads/msccl/chunk_program.h"
#include "workloads/msccl/measured_connections.h"
#include "workloads/msccl/runtime.h"
#include "workloads/msccl/thread_blocks.h"

namespace podsim::msccl {
namespace {

// The search ends this close to the wanted time. It settles for less rather than try algorithms of many hops.
constexpr double close_enough = 1.025;
constexpr double close_enough_if_large = 1.04;
constexpr std::uint64_t many_hops = 1U << 12;

constexpr int most_setbacks = 3;  // finer algorithms in a row that are no faster

/// A way to share links among connections.
struct Sharing {
  std::array<double, tiers> blocks_of_busiest{};  // as measure_connections takes it
  std::optional<double> window;                   // for order_sends, as a share of a pass; nothing for no pacing
  std::uint64_t most_hops = 0;                    // of a finer algorithm, which bounds the time of the search
  bool both_ways = false;                         // as assign_blocks takes it; messages must then be single chunks
  bool only_all_to_all = false;
};

/// One block for each connection suits direct links, and many blocks suit the short paths of an all-to-all. Trees
/// through switches do best with a few, since each block that shares a link makes every hop slower.
constexpr std::array sharings{Sharing{.most_hops = 1U << 16},
                              Sharing{.blocks_of_busiest = {24, 48}, .most_hops = 1U << 15},
                              Sharing{.blocks_of_busiest = {100, 100}, .most_hops = 1U << 16, .only_all_to_all = true},
                              Sharing{.blocks_of_busiest = {75, 75}, .most_hops = 1U << 16, .only_all_to_all = true},
                              Sharing{.blocks_of_busiest = {8, 8}, .window = 0.015, .most_hops = 1U << 18}};
constexpr Sharing fewest_blocks{.most_hops = 1U << 16, .both_ways = true};

Grain finer(Grain grain) {
  if (grain.chunks_per_message > 1) return {grain.chunks_per_piece, grain.chunks_per_message / 2};
  return {2 * grain.chunks_per_piece, 1};
}

class ScheduleFitter {
 public:
  ScheduleFitter(const MergedSchedule& schedule, const FitRequest& request) : schedule_(schedule), request_(request) {}

  FittedAlgorithm run() {
    const std::uint32_t widest = std::ranges::max(schedule_.routes, {}, &MergedSchedule::Route::pieces).pieces;
    const Grain coarsest{1, std::min(std::bit_ceil(widest), std::bit_floor(runtime::most_count))};
    const std::uint64_t hops = count_hops(schedule_, coarsest);
    if (hops > most_exported_hops) {
      throw InputError("the schedule has {} sends, past the limit of {}; export it for fewer ranks", format_count(hops),
                       format_count(most_exported_hops));
    }
    for (const Sharing& sharing : sharings) {
      if (sharing.only_all_to_all && schedule_.collective != Collective::all_to_all) continue;
      if (!best_ || (is_worth_trying(hops) && hops <= sharings.back().most_hops)) refine(coarsest, sharing);
    }
    if (!best_ && count_hops(schedule_, {}) <= most_exported_hops) refine({}, fewest_blocks);
    if (best_) return std::move(*best_);
    const SendGraph graph = send_graph(schedule_, coarsest);
    return replayed(algorithm_of(graph, measure_connections(graph, request_, {}), {}));
  }

 private:
  bool is_worth_trying(std::uint64_t hops) const {
    return !best_ || best_->replay_s > (hops > many_hops ? close_enough_if_large : close_enough) * request_.wanted_s;
  }

  /// Tries `grain` and finer ones, for as long as they fit the runtime and get faster.
  void refine(Grain grain, const Sharing& sharing) {
    const MeasuredConnections connections =
        measure_connections(send_graph(schedule_, grain), request_, sharing.blocks_of_busiest);
    std::optional<double> least_s;
    int setbacks = 0;
    std::uint64_t hops = 0;
    do {
      ChunkAlgorithm algorithm = algorithm_of(send_graph(schedule_, grain), connections, sharing);
      if (runtime_limit_passed(algorithm)) return;
      FittedAlgorithm trial = replayed(std::move(algorithm));
      const bool gains = !least_s || trial.replay_s < *least_s;
      // While a chunk takes several passes, halving it may only trade passes for messages, which is no setback.
      const bool has_passes = request_.size.count / trial.algorithm.chunks > runtime::bytes_per_pass(request_.protocol);
      if (gains) least_s = trial.replay_s;
      setbacks = gains ? 0 : setbacks + (has_passes ? 0 : 1);
      if (!best_ || trial.replay_s < best_->replay_s) best_ = std::move(trial);
      grain = has_passes && !gains ? finer(finer(grain)) : finer(grain);
      hops = count_hops(schedule_, grain);
    } while (is_worth_trying(hops) && setbacks < most_setbacks && hops <= sharing.most_hops);
  }

  /// Orders the sends as they would run in one pass.
  ChunkAlgorithm algorithm_of(const SendGraph& graph, const MeasuredConnections& connections,
                              const Sharing& sharing) const {
    const double chunk = request_.size.real() / graph.chunks();
    const double in_pass = std::min(chunk, static_cast<double>(runtime::bytes_per_pass(request_.protocol)));
    const auto pace_between = [&](std::uint32_t from, std::uint32_t to) {
      const MeasuredConnection& connection = connections.at({from, to});
      // Pacing spreads every connection's load over the whole time.
      const double seconds = sharing.window ? request_.wanted_s : connection.seconds;
      // Without latency, a connection has only one message on its way, which a FIFO can hold.
      return ConnectionPace{seconds * connection.parallel_blocks * in_pass / connection.load.real(),
                            sharing.both_ways ? 0 : connection.latency_s, connection.parallel_blocks};
    };
    std::optional<double> window_s = sharing.window;
    if (window_s) *window_s *= request_.wanted_s * in_pass / chunk;
    ChunkAlgorithm algorithm = assign_blocks(graph, order_sends(graph, pace_between, window_s), sharing.both_ways);
    algorithm.protocol = request_.protocol;
    return algorithm;
  }

  FittedAlgorithm replayed(ChunkAlgorithm algorithm) const {
    Program program = replay_program(algorithm, request_.size, request_.chips, request_.fabric, request_.library);
    const double seconds =
        forecast_program(request_.fabric, std::move(program), request_.settings, request_.context).outcome.time_s;
    return {std::move(algorithm), seconds};
  }

  const MergedSchedule& schedule_;
  const FitRequest& request_;
  std::optional<FittedAlgorithm> best_;  // the fastest so far that is within the runtime's limits
};

}  // namespace

FittedAlgorithm fit_schedule(const MergedSchedule& schedule, const FitRequest& request) {
  return ScheduleFitter(schedule, request).run();
}

}  // namespace podsim::msccl
