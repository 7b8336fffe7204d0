// A Program is what the engines run: a dependency graph of stages. Single transfers and delays are stages too.
//
// A stage is a number of equal teams of chips that all send equal messages in one pattern, such as the parallel rings
// of an all-reduce. A position is a member's index in its team. A stage's members and payloads are functions, so a
// program takes the same memory for 8 ranks as for a million. The engines read who sends how much; only the verifier
// reads what the bytes are.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/units.h"
#include "topology/link.h"

namespace podsim {

/// An index into Program::stages.
using StageId = std::uint32_t;

/// A slice of every rank's buffer that is handled independently of the rest, and is divided into equal chunks.
struct Part {
  Bytes bytes;
  std::uint64_t chunks = 1;

  /// Returns, by chunk, the position in its group of the rank that the chunk is scattered to or gathered from. If the
  /// function is empty, the chunks are divided among the ranks in order.
  std::function<std::vector<std::uint32_t>()> owners;

  /// The size of `count` chunks, rounded up.
  Bytes size_of(std::uint64_t count) const { return {ceil_share(bytes.count, count, chunks)}; }
};

/// Identifies one message of a stage, to ask for its Payload.
struct Send {
  std::uint32_t team = 0;
  std::uint32_t round = 0;
  std::uint32_t from_position = 0;
  std::uint32_t to_position = 0;
  Chip from = 0;  // the member at `from_position`
};

/// The data that one message carries.
struct Payload {
  std::uint32_t part = 0;  // an index into Program::parts; the same for all of a team's sends
  bool reduce = false;     // whether the receiver combines the chunks with its own, rather than replacing them
  std::vector<std::uint64_t> chunks;  // indices within the part
};

/// Who sends to whom within each team of a stage.
enum class Pattern : std::uint8_t {
  ring,      // each member sends to the next; its round k waits for its receive of round k - 1
  exchange,  // each member sends to every other, in one round
  pipeline,  // chunks follow edges; a position sends round k once all its inputs have brought round k
  uneven,    // an exchange in which each pair has its own size
  transfer,  // the first of two members sends to the second
  delay,     // the members only wait
};

/// One connection of a pipeline, between two positions of a team. A chip may hold several positions.
struct PipelineEdge {
  std::uint32_t from;
  std::uint32_t to;
  bool reduce;                      // whether the receiver combines the data with its own
  bool carries_sum = false;         // whether it carries a sum that a switch has made, so that Costs::sum_rate applies
  std::uint32_t first_summand = 0;  // for such a sum, its first chip's position; sums with the same chip share the rate
};

/// A flag bit on a member of a pipeline. The member then stands for the switches of that chip's domain.
inline constexpr Chip switch_above = 1U << 31;

/// By tier, the most that one member can send to one other. Zero means no limit.
using ConnectionRates = std::array<Bandwidth, tiers>;

/// What a library's software adds to a stage's sends.
struct Costs {
  std::array<Time, tiers> step_latency{};  // by tier: from a send's inputs being ready until the send begins
  Bandwidth send_rate;                     // at which each chip feeds all its links together; zero for no limit
  Bandwidth sum_rate;                      // at which switches send the sums of one group; zero for no limit
  ConnectionRates connection_rate{};
  bool paces_nic = false;  // whether `connection_rate` stands for a NIC's own limit, and so not for the send rate
};

/// One step of a program: `teams` teams of `team_size` members, which send `rounds` rounds of messages.
struct Stage {
  std::string_view name;  // shown to users; it must outlive the program, so use a literal
  Pattern pattern = Pattern::ring;
  std::uint32_t teams = 1;
  std::uint32_t team_size = 2;
  std::uint32_t rounds = 1;
  Bytes message;  // the size of each message; in an uneven exchange, of the largest

  /// For a pipeline, the size of its first chunk as a multiple of `message`. A library sends full chunks and then a
  /// short one, and `message` is their mean. The flow engine fills the pipeline with a full one.
  double first_chunk_scale = 1;

  /// For a pipeline: the packet engine's sources begin a round only this often, so that none takes a share of a link
  /// that another needs. It must not be more than a round takes on the busiest link, since the flow engine ignores it.
  Time round_interval;

  /// Earlier stages that a chip must finish before it starts this one. In the packet engine each chip goes on by
  /// itself, so a delay or a transfer holds up only its own members.
  std::vector<StageId> after;
  Time wait;  // from the end of those stages until this one starts; for a delay, its length

  /// Makes the stage a barrier in the packet engine too: it waits for every chip of the stages in `after`, and then
  /// starts on all its own chips together.
  bool waits_for_all = false;

  /// For a transfer: whether its sender's own transfers and delays follow once its last byte has left, rather than once
  /// that has arrived. In the packet engine they always do.
  bool frees_sender = false;

  Costs costs;

  /// Returns a team's chips, by position.
  std::function<std::vector<Chip>(std::uint32_t team)> members;

  /// Returns what one message carries. It may be empty in a program that is never verified.
  std::function<Payload(const Send&)> payload;

  /// A pipeline's edges, each listed after those that feed it; null for other patterns. A pipeline's payload is the
  /// one chunk that passes through the sending position, over all rounds.
  std::shared_ptr<const std::vector<PipelineEdge>> edges;

  /// For an exchange, returns the position at an offset from another. If the function is empty, that is their sum
  /// modulo the team size.
  std::function<std::uint32_t(std::uint32_t position, std::uint32_t offset)> peer;

  /// For an uneven exchange, returns the bytes that one chip sends to another.
  std::function<Bytes(Chip from, Chip to)> size_between;

  /// Whether `size_between` depends only on its second chip, so that the pairs need not be listed.
  bool sized_by_receiver = false;

  /// Whether the stage can be folded (engine/fold.h): every chip of one torus sends to the same displacements, and chip
  /// 0 is the first member of team 0.
  bool same_from_every_chip = false;

  /// Whether the stage has been folded: only the first member is simulated, and it receives what it sends.
  bool folded = false;

  std::uint32_t simulated_members() const { return folded ? 1 : team_size; }
};

/// A stage in which the chips only wait for `length`, as for computation.
Stage delay_stage(std::vector<Chip> chips, Time length);

/// A stage of one message. With no bytes, or from a chip to itself, it is a delay of no length.
Stage transfer_stage(Chip from, Chip to, Bytes size);

/// The same stage, changed so that its copies share one list of members. It loses its payload, so it cannot be
/// verified.
Stage with_shared_members(Stage stage);

/// Calls `visit(from, to, size)` for each message of a transfer or an uneven exchange.
template <typename Visit>
void for_each_pair(const Stage& stage, const std::vector<Chip>& members, const Visit& visit) {
  if (stage.pattern == Pattern::transfer) visit(members[0], members[1], stage.message);
  if (stage.pattern != Pattern::uneven) return;
  for (const Chip from : members) {
    for (const Chip to : members) {
      if (const Bytes size = from == to ? Bytes{} : stage.size_between(from, to); size.count > 0) visit(from, to, size);
    }
  }
}

/// The stages of a run, and the parts of the buffer that they move.
struct Program {
  std::vector<Stage> stages;  // each listed after the stages that it depends on
  std::vector<Part> parts;
  std::uint32_t scale_out_peers = 0;  // how many peers in other domains a rank sends to at once
  std::map<Chip, Time> late;          // the chips that begin late, with the time at which each begins

  StageId add(Stage stage) {
    stages.push_back(std::move(stage));
    return static_cast<StageId>(stages.size() - 1);
  }

  std::uint32_t add(Part part) {
    parts.push_back(std::move(part));
    return static_cast<std::uint32_t>(parts.size() - 1);
  }

  /// Adds the stages of another program, without their payloads. Those that depend on nothing are made to follow
  /// `after`. Returns the new ids of the added stages that nothing depends on.
  std::vector<StageId> append(const Program& other, const std::vector<StageId>& after);

  /// By stage, the stages that wait for it.
  std::vector<std::vector<StageId>> successors() const;
};

}  // namespace podsim
