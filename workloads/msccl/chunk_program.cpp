#include "workloads/msccl/chunk_program.h"

#include <algorithm>

#include "collectives/assemble.h"
#include "core/arithmetic.h"
#include "workloads/msccl/runtime.h"

namespace podsim::msccl {
namespace {

/// Slices are made larger than the runtime's where there would be more than this of one chunk, or of all steps.
constexpr std::uint64_t most_slices_of_chunk = 512;
constexpr std::uint64_t most_slices_of_steps = 1U << 18;

/// Adds an algorithm's stages to a program, one pass after another.
class PassWriter {
 public:
  /// A chunk is cut into full slices and a shorter last one, of which there are at most `most_slices` in all.
  PassWriter(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips, std::uint64_t most_slices)
      : algorithm_(algorithm),
        size_(size),
        chips_(chips),
        chunk_(ceil_div<std::uint64_t>(size.count, algorithm.chunks)),
        slice_(std::max(runtime::bytes_per_pass(algorithm.protocol) / runtime::slices_per_pass,
                        ceil_div(chunk_, most_slices))),
        slices_(ceil_div(chunk_, slice_)),
        receivers_(algorithm.steps.size()) {
    for (StepIndex index = 0; index < algorithm.steps.size(); ++index) {
      if (const auto sender = algorithm.steps[index].sender) receivers_[*sender] = index;
    }
    const std::uint64_t passes = ceil_div<std::uint64_t>(slices_, runtime::slices_per_pass);
    last_stages_.resize(passes, std::vector<StageId>(algorithm.steps.size()));
    program_.stages.reserve(slices_ * algorithm.steps.size());
    for (std::uint64_t pass = 0; pass < passes; ++pass) {
      for (const StepIndex index : algorithm.order) add_step(index, pass);
    }
  }

  Program& program() { return program_; }

  /// The transfers of all slices but each step's first.
  const std::vector<StageId>& later_slices() const { return later_slices_; }

 private:
  /// Returns what a step sends of one slice. That is at least a byte even for no chunks, since its receiver waits.
  Bytes message_of(const ChunkStep& step, std::uint64_t slice) const {
    const std::uint64_t whole = ceil_share(size_.count, step.count, algorithm_.chunks);
    const auto before = [&](std::uint64_t index) {
      return ceil_share(whole, std::min(index * slice_, chunk_), chunk_);
    };
    return {std::max<std::uint64_t>(1, before(slice + 1) - before(slice))};
  }

  /// Returns the stages of its own rank that a step waits for in a pass.
  std::vector<StageId> local_waits(StepIndex index, std::uint64_t pass) const {
    const ThreadBlock& block = algorithm_.block_of(index);
    std::vector<StageId> after;
    if (index > block.first_step) {
      after.push_back(last_stages_[pass][index - 1]);
    } else if (pass > 0) {
      after.push_back(last_stages_[pass - 1][block.end_step - 1]);
    }
    if (const auto awaited = algorithm_.steps[index].awaited) after.push_back(last_stages_[pass][*awaited]);
    return after;
  }

  /// Adds a stage on the sender's chip that ends when the receiver has taken an earlier pass from the FIFO.
  StageId add_wait_for_room(StepIndex sender, std::uint64_t earlier_pass) {
    Stage stage = delay_stage({chips_[algorithm_.block_of(sender).rank]}, {});
    stage.after = {last_stages_[earlier_pass][receivers_[sender]]};
    stage.waits_for_all = true;  // since the two stages have no chip in common
    return program_.add(std::move(stage));
  }

  void add_step(StepIndex index, std::uint64_t pass) {
    const ChunkStep& step = algorithm_.steps[index];
    const ThreadBlock& block = algorithm_.block_of(index);
    std::vector<StageId> after = local_waits(index, pass);
    if (!step.action->sends) {
      Stage stage = delay_stage({chips_[block.rank]}, {});
      stage.after = std::move(after);
      if (step.sender) stage.after.push_back(last_stages_[pass][*step.sender]);
      last_stages_[pass][index] = program_.add(std::move(stage));
      return;
    }
    if (const std::uint32_t ahead = runtime::passes_in_fifo(algorithm_.protocol); pass >= ahead)
      after.push_back(add_wait_for_room(index, pass - ahead));
    const std::uint64_t end = std::min((pass + 1) * runtime::slices_per_pass, slices_);
    for (std::uint64_t slice = pass * runtime::slices_per_pass; slice < end; ++slice) {
      Stage stage = transfer_stage(chips_[block.rank], chips_[*block.send_to], message_of(step, slice));
      stage.frees_sender = stage.pattern == Pattern::transfer;
      stage.after = std::move(after);
      // The slices of a step's pass are consecutive stages.
      if (step.sender) stage.after.push_back(last_stages_[pass][*step.sender] - static_cast<StageId>(end - 1 - slice));
      last_stages_[pass][index] = program_.add(std::move(stage));
      after = {last_stages_[pass][index]};
      if (slice > 0) later_slices_.push_back(after.front());
    }
  }

  const ChunkAlgorithm& algorithm_;
  Bytes size_;
  const std::vector<Chip>& chips_;
  std::uint64_t chunk_;  // in bytes, as is the next
  std::uint64_t slice_;
  std::uint64_t slices_;                           // of each chunk
  std::vector<StepIndex> receivers_;               // by step that sends
  std::vector<std::vector<StageId>> last_stages_;  // by pass, then step
  std::vector<StageId> later_slices_;
  Program program_;
};

}  // namespace

ProtocolId protocol_for(const ChunkAlgorithm& algorithm, const LibraryParameters& library) {
  if (library.protocols.at(algorithm.protocol)) return algorithm.protocol;
  ProtocolId other;
  for (std::size_t id = 0; id < protocol_kinds.size(); ++id) {
    if (library.protocols.at(id) && protocol_kinds.at(id).family == ProtocolFamily::chained) other = id;
  }
  return other;
}

Tier widest_tier(const Fabric& fabric, const std::vector<Chip>& chips) {
  const auto is_far = [&](Chip chip) {
    return chip != chips[0] && fabric.tier_between(chips[0], chip) == Tier::scale_out;
  };
  return std::ranges::any_of(chips, is_far) ? Tier::scale_out : Tier::scale_up;
}

Program replay_program(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips,
                       const Fabric& fabric, const LibraryParameters& library) {
  const std::uint64_t affordable = most_slices_of_steps / std::max<std::uint64_t>(1, algorithm.steps.size());
  PassWriter writer(algorithm, size, chips, std::clamp<std::uint64_t>(affordable, 1, most_slices_of_chunk));
  Program& program = writer.program();
  const std::optional<Collective> collective = collective_of(algorithm.goal);
  const bool copies_own_piece = collective && !moves_whole_buffer(*collective);
  add_costs(protocol_for(algorithm, library), library, {copies_own_piece ? size.count / chips.size() : 0},
            widest_tier(fabric, chips), program);
  // A step pays its latency once, however large it is, as a round of the library's own rings does.
  for (const StageId later : writer.later_slices()) program.stages[later].costs.step_latency = {};
  return std::move(program);
}

Program unsliced_program(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips) {
  return std::move(PassWriter(algorithm, size, chips, 1).program());
}

}  // namespace podsim::msccl
