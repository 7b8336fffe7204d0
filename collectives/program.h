// What the engines run: a dependency graph of stages. Single transfers and delays are stages too.
//
// A stage is a number of equal teams of chips that all send equal messages in one pattern. Its members and its payload
// are functions, so a program takes the same memory for 8 ranks as for a million. Engines read who sends how much; only
// the verifier reads what the bytes are.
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

using StageId = std::uint32_t;

/// A part of every rank's buffer that is handled apart from the rest, in equal chunks.
struct Part {
  Bytes bytes;
  std::uint64_t chunks = 1;

  /// By chunk, the position in its group of the rank that it is scattered to or gathered from. If empty, they are in
  /// order.
  std::function<std::vector<std::uint32_t>()> owners;

  Bytes size_of(std::uint64_t count) const { return {ceil_share(bytes.count, count, chunks)}; }
};

struct Send {
  std::uint32_t team = 0;
  std::uint32_t round = 0;
  std::uint32_t from_position = 0;
  std::uint32_t to_position = 0;
  Chip from = 0;
};

struct Payload {
  std::uint32_t part = 0;  // the same for all of a team's sends
  bool reduce = false;     // combined with what the receiver has, rather than replacing it
  std::vector<std::uint64_t> chunks;
};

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
  bool reduce;
  bool carries_sum = false;  // that a switch has made
};

/// Added to a member of a pipeline, it stands for the switches of that chip's domain.
inline constexpr Chip switch_above = 1U << 31;

/// What a library's software adds to a stage's sends.
struct Costs {
  std::array<Time, tiers> step_latency{};  // between what a chip's send waits for and the send, by the network it takes
  Bandwidth send_rate;                     // of each chip into all its links together; zero for no limit
  Bandwidth sum_rate;                      // of each domain's switches into the edges that carry their sums; likewise
};

struct Stage {
  std::string_view name;  // for people; a literal
  Pattern pattern = Pattern::ring;
  std::uint32_t teams = 1;
  std::uint32_t team_size = 2;
  std::uint32_t rounds = 1;
  Bytes message;  // of an uneven exchange, the largest

  /// Earlier stages that a chip must finish before it starts this one. In the packet engine each chip goes on by
  /// itself, so a delay or a transfer holds up only its own members.
  std::vector<StageId> after;
  Time wait;  // between those and its start

  /// Even in the packet engine, it waits for every chip of those stages, and starts on all its own together.
  bool waits_for_all = false;

  Costs costs;

  std::function<std::vector<Chip>(std::uint32_t team)> members;
  std::function<Payload(const Send&)> payload;

  /// Of a pipeline, each after those that feed it. Its payload is what passes a edge in all rounds together.
  std::shared_ptr<const std::vector<PipelineEdge>> edges;

  /// The position at an offset from another, for an exchange. If empty, their sum modulo the team size.
  std::function<std::uint32_t(std::uint32_t position, std::uint32_t offset)> peer;

  /// Of an uneven exchange: what one member sends another, by their chips.
  std::function<Bytes(Chip from, Chip to)> size_between;

  /// Every chip of one torus sends to the same displacements, and chip 0 leads team 0.
  bool same_from_every_chip = false;

  /// Only the first member is simulated, and it receives what it sends.
  bool folded = false;

  std::uint32_t simulated_members() const { return folded ? 1 : team_size; }
};

Stage delay_stage(std::vector<Chip> chips, Time length);

/// With no bytes, or from a chip to itself, it is a delay of no length.
Stage transfer_stage(Chip from, Chip to, Bytes size);

/// For a stage that a program has many copies of, which must not each hold its members. It has no payload.
Stage cheap_to_copy(Stage stage);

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

struct Program {
  std::vector<Stage> stages;
  std::vector<Part> parts;
  std::uint32_t distant_peers = 0;  // in other domains, that a rank sends to at once
  std::map<Chip, Time> late;        // chips whose time begins after the others'

  StageId add(Stage stage) {
    stages.push_back(std::move(stage));
    return static_cast<StageId>(stages.size() - 1);
  }

  std::uint32_t add(Part part) {
    parts.push_back(std::move(part));
    return static_cast<std::uint32_t>(parts.size() - 1);
  }

  /// Adds the stages of another program, whose first ones follow `after`. Returns its last ones.
  std::vector<StageId> append(const Program& other, const std::vector<StageId>& after);

  /// By stage, the stages that wait for it.
  std::vector<std::vector<StageId>> successors() const;
};

}  // namespace podsim
