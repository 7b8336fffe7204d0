#include "workloads/msccl/chunk_verifier.h"

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"

namespace podsim::msccl {
namespace {

/// The contents of a chunk, as a sum of input chunks.
struct SymbolicChunk {
  std::uint64_t hashes = 0;  // the sum of the terms' hashes
  std::uint32_t terms = 0;   // zero if nothing was written
  std::uint32_t rank = 0;    // with `chunk`, names the first term in messages
  std::uint32_t chunk = 0;

  static SymbolicChunk of(std::uint32_t rank, std::uint32_t chunk) { return {hash(rank, chunk), 1, rank, chunk}; }

  void add(const SymbolicChunk& other) {
    if (terms == 0) {
      *this = other;
      return;
    }
    hashes += other.hashes;
    terms = std::min(terms + other.terms, 1U << 30);
  }

  bool operator==(const SymbolicChunk& other) const { return hashes == other.hashes && terms == other.terms; }

  std::string describe() const {
    if (terms == 0) return "nothing";
    if (terms == 1) return fmt::format("rank {}'s input chunk {}", rank, chunk);
    return fmt::format("a sum of {} chunks", format_count(terms));
  }
};

/// Decides whether the dependencies order one step before another, by searching backwards, breadth first. All
/// searches share a budget of work.
class HappensBefore {
 public:
  explicit HappensBefore(const ChunkAlgorithm& algorithm)
      : algorithm_(algorithm), positions_(algorithm.steps.size()), visits_(positions_.size()) {
    for (std::uint32_t position = 0; position < positions_.size(); ++position)
      positions_[algorithm.order[position]] = position;
  }

  bool gave_up() const { return steps_left_ == 0; }

  /// Returns whether `later` waits, directly or not, for `earlier`. Always returns true once the budget is spent.
  bool is_before(StepIndex earlier, StepIndex later) {
    ++search_;
    open_.assign(1, later);
    for (std::size_t index = 0; index < open_.size() && !gave_up(); ++index, --steps_left_) {
      const StepIndex step = open_[index];
      if (algorithm_.steps[step].block == algorithm_.steps[earlier].block) return true;
      for (const auto& next : algorithm_.earlier_than(step)) {
        if (next && positions_[*next] >= positions_[earlier] && std::exchange(visits_[*next], search_) != search_)
          open_.push_back(*next);
      }
    }
    return gave_up();
  }

 private:
  const ChunkAlgorithm& algorithm_;
  std::vector<std::uint32_t> positions_;  // by step, its index in ChunkAlgorithm::order
  std::vector<std::uint64_t> visits_;     // by step, the last search that reached it
  std::vector<StepIndex> open_;
  std::uint64_t search_ = 0;
  std::uint64_t steps_left_ = 1U << 26;
};

/// The storage for one chunk in a buffer, with the accesses that the next one could race with.
struct Slot {
  SymbolicChunk value;
  std::optional<StepIndex> writer;  // the last step that wrote the slot
  std::vector<StepIndex> readers;   // the steps that have read it since
};

/// The range of slots that one buffer occupies.
struct Extent {
  std::size_t first = 0;  // an index among the slots of all ranks
  std::uint32_t length = 0;
};

constexpr std::array<std::string_view, 3> buffer_names{"input", "output", "scratch"};

/// One symbolic execution of an algorithm, either in place or out of place.
class SymbolicRun {
 public:
  SymbolicRun(const ChunkAlgorithm& algorithm, bool in_place, HappensBefore& happens_before)
      : algorithm_(algorithm), happens_before_(happens_before) {
    std::size_t slots = 0;
    for (std::uint32_t rank = 0; rank < algorithm.ranks(); ++rank) buffers_.push_back(lay_out(rank, in_place, slots));
    if (slots > limits::verified_chunks) {
      throw InputError("its buffers hold {} chunks in all, past the limit of {}", format_count(slots),
                       format_count(limits::verified_chunks));
    }
    slots_.resize(slots);
    for (std::uint32_t rank = 0; rank < algorithm.ranks(); ++rank) {
      const Extent input = buffers_[rank][0];
      for (std::uint32_t chunk = 0; chunk < input.length; ++chunk)
        slots_[input.first + chunk].value = SymbolicChunk::of(rank, chunk);
    }
  }

  void run() {
    for (const StepIndex step : algorithm_.order) execute(step);
    if (algorithm_.goal == Goal::custom) return;
    const bool sums = algorithm_.goal == Goal::all_reduce || algorithm_.goal == Goal::reduce_scatter ||
                      algorithm_.goal == Goal::reduce;
    sums_.resize(sums ? algorithm_.chunks : 0);
    for (std::uint32_t chunk = 0; chunk < sums_.size(); ++chunk) {
      for (std::uint32_t rank = 0; rank < algorithm_.ranks(); ++rank) sums_[chunk].add(SymbolicChunk::of(rank, chunk));
    }
    const std::uint32_t root = find_root();
    for (std::uint32_t rank = 0; rank < algorithm_.ranks(); ++rank) {
      if (algorithm_.goal != Goal::reduce || rank == root) check_output(rank, root);
    }
  }

 private:
  /// Returns the number of chunks in one rank's part of the whole buffer.
  std::uint32_t share() const { return algorithm_.chunks / algorithm_.ranks(); }

  /// Allocates a rank's three buffers from slot `slots` on, and advances `slots` past them. In place, the shorter of
  /// the input and the output is the rank's own part of the longer.
  std::array<Extent, 3> lay_out(std::uint32_t rank, bool in_place, std::size_t& slots) const {
    const Goal goal = algorithm_.goal;
    const std::array<std::uint32_t, 3>& declared = algorithm_.lengths[rank];
    Extent input{slots, goal == Goal::all_gather ? share() : algorithm_.chunks};
    Extent output{slots, goal == Goal::reduce_scatter ? share() : algorithm_.chunks};
    if (goal == Goal::custom) {
      input.length = in_place ? std::max(declared[0], declared[1]) : declared[0];
      output.length = in_place ? input.length : declared[1];
    }
    if (!in_place) output.first += input.length;
    if (in_place && goal == Goal::all_gather) input.first += rank * share();
    if (in_place && goal == Goal::reduce_scatter) output.first += rank * share();
    const Extent scratch{std::max(input.first + input.length, output.first + output.length), declared[2]};
    slots = scratch.first + scratch.length;
    return {input, output, scratch};
  }

  static std::string describe(ChunkAddress place, std::uint32_t chunk) {
    return fmt::format("{} chunk {}", buffer_names.at(static_cast<std::size_t>(place.buffer)), place.offset + chunk);
  }

  /// Returns the slot `chunk` chunks past `place`, after checking its bounds and that `step` follows the slot's last
  /// writer.
  Slot& access(StepIndex step, ChunkAddress place, std::uint32_t chunk) {
    const Extent buffer = buffers_[algorithm_.block_of(step).rank].at(static_cast<std::size_t>(place.buffer));
    if (place.offset < 0 || place.offset + chunk >= buffer.length) {
      throw InputError("{} uses {}, but that buffer has {} chunks", algorithm_.describe(step), describe(place, chunk),
                       buffer.length);
    }
    Slot& slot = slots_[buffer.first + place.offset + chunk];
    if (slot.writer) require_order(*slot.writer, step, place, chunk);
    return slot;
  }

  void require_order(StepIndex earlier, StepIndex later, ChunkAddress place, std::uint32_t chunk) {
    if (happens_before_.is_before(earlier, later)) return;
    throw InputError("{} and {} race for {}; one must wait for the other, through depid and deps",
                     algorithm_.describe(earlier), algorithm_.describe(later), describe(place, chunk));
  }

  const SymbolicChunk& read(StepIndex step, ChunkAddress place, std::uint32_t chunk) {
    Slot& slot = access(step, place, chunk);
    if (slot.value.terms == 0) {
      throw InputError("{} reads {} without waiting for a step that writes it", algorithm_.describe(step),
                       describe(place, chunk));
    }
    slot.readers.push_back(step);
    return slot.value;
  }

  void write(StepIndex step, ChunkAddress place, std::uint32_t chunk, const SymbolicChunk& value) {
    Slot& slot = access(step, place, chunk);
    for (const StepIndex reader : slot.readers) require_order(reader, step, place, chunk);
    slot = {value, step};
  }

  void execute(StepIndex index) {
    const ChunkStep& step = algorithm_.steps[index];
    const Action& action = *step.action;
    std::vector<SymbolicChunk> values =
        step.sender ? std::move(in_flight_.extract(*step.sender).mapped()) : std::vector<SymbolicChunk>(step.count);
    for (std::uint32_t chunk = 0; chunk < step.count; ++chunk) {
      if (action.reads_source) values[chunk].add(read(index, step.source, chunk));
      if (action.reads_target) values[chunk].add(read(index, step.target, chunk));
    }
    for (std::uint32_t chunk = 0; chunk < step.count && action.writes; ++chunk)
      write(index, step.target, chunk, values[chunk]);
    if (action.sends) in_flight_[index] = std::move(values);
  }

  const Slot& output(std::uint32_t rank, std::uint32_t chunk) const { return slots_[buffers_[rank][1].first + chunk]; }

  /// Infers the root of a broadcast or a reduce from the first output chunk, since the file does not name it.
  std::uint32_t find_root() const {
    if (algorithm_.goal == Goal::broadcast) return output(0, 0).value.rank;
    for (std::uint32_t rank = 0; rank < algorithm_.ranks() && algorithm_.goal == Goal::reduce; ++rank) {
      if (output(rank, 0).value == sums_[0]) return rank;
    }
    return 0;
  }

  /// Returns what a rank's output chunk must hold at the end.
  SymbolicChunk expected(std::uint32_t rank, std::uint32_t chunk, std::uint32_t root) const {
    switch (algorithm_.goal) {
      case Goal::all_gather:
        return SymbolicChunk::of(chunk / share(), chunk % share());
      case Goal::all_to_all:
        return SymbolicChunk::of(chunk / share(), rank * share() + chunk % share());
      case Goal::broadcast:
        return SymbolicChunk::of(root, chunk);
      case Goal::reduce_scatter:
        return sums_[rank * share() + chunk];
      default:
        return sums_[chunk];
    }
  }

  void check_output(std::uint32_t rank, std::uint32_t root) const {
    for (std::uint32_t chunk = 0; chunk < buffers_[rank][1].length; ++chunk) {
      const Slot& slot = output(rank, chunk);
      const SymbolicChunk correct = expected(rank, chunk, root);
      if (slot.value == correct) continue;
      throw InputError(
          "it is not a correct {}: rank {}'s output chunk {} ends as {}, but should be {}; {}",
          goal_names()[static_cast<std::size_t>(algorithm_.goal)], rank, chunk, slot.value.describe(),
          correct.terms == 1
              ? correct.describe()
              : fmt::format("input chunk {} of each of the {} ranks, added once", correct.chunk, correct.terms),
          slot.writer ? "the last to write it is " + algorithm_.describe(*slot.writer) : "no step writes it");
    }
  }

  const ChunkAlgorithm& algorithm_;
  HappensBefore& happens_before_;
  std::vector<std::array<Extent, 3>> buffers_;  // by rank
  std::vector<Slot> slots_;
  std::unordered_map<StepIndex, std::vector<SymbolicChunk>> in_flight_;  // by sender
  std::vector<SymbolicChunk> sums_;                                      // by chunk, over all ranks
};

}  // namespace

void verify(ChunkAlgorithm& algorithm) {
  const Goal goal = algorithm.goal;
  const bool has_shares = goal == Goal::all_gather || goal == Goal::reduce_scatter || goal == Goal::all_to_all;
  if (has_shares && algorithm.chunks % algorithm.ranks() != 0) {
    throw InputError("nchunksperloop {} does not split among {} ranks; it must be a multiple of ngpus",
                     algorithm.chunks, algorithm.ranks());
  }
  std::uint64_t moved = 0;
  for (const ChunkStep& step : algorithm.steps) moved += step.count;
  if (moved > 4 * limits::verified_chunks) {
    throw InputError("its steps move {} chunks in all, past the limit of {}", format_count(moved),
                     format_count(4 * limits::verified_chunks));
  }
  const auto is_short = [&](const auto& lengths) {
    const std::uint32_t longer = std::max(lengths[0], lengths[1]);
    return goal != Goal::custom && longer > 0 && longer < algorithm.chunks;
  };
  if (const auto gpu = std::ranges::find_if(algorithm.lengths, is_short); gpu != algorithm.lengths.end()) {
    algorithm.warnings.push_back(fmt::format(
        "rank {}'s i_chunks and o_chunks are both less than nchunksperloop, {}, which is used in their place",
        gpu - algorithm.lengths.begin(), algorithm.chunks));
  }
  HappensBefore happens_before(algorithm);
  if (algorithm.out_of_place) SymbolicRun(algorithm, false, happens_before).run();
  const auto run_in_place = [&] { SymbolicRun(algorithm, true, happens_before).run(); };
  if (algorithm.in_place) algorithm.out_of_place ? at_place("in place", run_in_place) : run_in_place();
  if (happens_before.gave_up()) algorithm.warnings.emplace_back("it is too large to be checked for races to the end");
  if (goal == Goal::custom) algorithm.warnings.emplace_back("the result of a custom collective cannot be verified");
}

}  // namespace podsim::msccl
