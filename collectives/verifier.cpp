#include "collectives/verifier.h"

#include <algorithm>
#include <bitset>
#include <limits>

#include "core/error.h"

namespace podsim {
namespace {

/// The ranks whose data a chunk holds.
using Contributors = std::bitset<most_verified_ranks>;

/// One team of one stage. The default value stands for no team.
struct Team {
  StageId stage = std::numeric_limits<StageId>::max();
  std::uint32_t index = 0;

  bool operator==(const Team&) const = default;
};

/// One chunk at one rank: what it holds, and the team that last wrote it.
struct Cell {
  Contributors contributors;
  Team writer;
};

/// One chunk on its way to a rank.
struct Delivery {
  Chip to;
  std::uint64_t chunk;
  bool reduce;
  Contributors contributors;
};

/// Entry [a][b] says whether stage a depends on stage b, directly or not.
std::vector<std::vector<bool>> ancestors_of(const Program& program) {
  std::vector<std::vector<bool>> ancestors(program.stages.size(), std::vector<bool>(program.stages.size()));
  for (StageId stage = 0; stage < program.stages.size(); ++stage) {
    for (const StageId parent : program.stages[stage].after) {
      if (parent >= stage) throw RunError("stage {} waits for stage {}, which is not earlier", stage, parent);
      for (StageId other = 0; other <= parent; ++other) {
        if (other == parent || ancestors[parent][other]) ancestors[stage][other] = true;
      }
    }
  }
  return ancestors;
}

/// Runs the teams that work on one part. Throws a RunError at a flaw.
class PartRun {
 public:
  PartRun(const Program& program, Collective collective, const Grouping& grouping, std::uint32_t part)
      : program_(program),
        collective_(collective),
        grouping_(grouping),
        part_id_(part),
        part_(program.parts[part]),
        ancestors_(ancestors_of(program)),
        cells_(grouping.ranks * part_.chunks),
        involved_(grouping.count()) {
    for (std::size_t index = 0; index < cells_.size(); ++index) cells_[index].contributors.set(index / part_.chunks);
  }

  void run(Team team) {
    const Stage& stage = program_.stages[team.stage];
    const std::vector<Chip> members = stage.members(team.index);
    if (members.size() != stage.team_size) {
      throw RunError("team {} of stage {} has the wrong size", team.index, team.stage);
    }
    for (const Chip member : members) {
      if ((member & ~switch_above) >= grouping_.ranks || group_of(member) != group_of(members.front())) {
        throw RunError("team {} of stage {} has members from outside its group", team.index, team.stage);
      }
    }
    involved_[group_of(members.front())] = true;
    if (stage.pattern == Pattern::pipeline) {
      run_pipeline(team, members);
      return;
    }
    const std::uint32_t peers = stage.pattern == Pattern::ring ? 1 : stage.team_size - 1;
    for (std::uint32_t round = 0; round < stage.rounds; ++round) {
      deliveries_.clear();
      for (std::uint32_t from = 0; from < stage.team_size; ++from) {
        for (std::uint32_t offset = 1; offset <= peers; ++offset) {
          const std::uint32_t to = stage.peer ? stage.peer(from, offset) : (from + offset) % stage.team_size;
          post(team, {team.index, round, from, to, members[from]}, members.at(to));
        }
      }
      for (const Delivery& delivery : deliveries_) deliver(team, delivery, touch(team, delivery.to, delivery.chunk));
    }
  }

  /// Checks what every rank ends with, and adds the part's bytes to `covered` for each group that works on the part.
  void check_result(std::vector<std::uint64_t>& covered) const {
    const bool scattered = collective_ != Collective::all_reduce && !moves_whole_buffer(collective_);
    const std::vector<std::uint32_t> owners = scattered && part_.owners ? part_.owners() : std::vector<std::uint32_t>();
    for (Chip rank = 0; rank < grouping_.ranks; ++rank) {
      if (!involved_[group_of(rank)]) continue;
      if (grouping_.position_of(rank) == 0) covered[group_of(rank)] += part_.bytes.count;
      for (std::uint64_t chunk = 0; chunk < part_.chunks; ++chunk) {
        const auto owner =
            owners.empty() ? static_cast<std::uint32_t>(chunk * grouping_.size / part_.chunks) : owners.at(chunk);
        const Contributors& held = cells_[rank * part_.chunks + chunk].contributors;
        if (is_right(held, rank, owner)) continue;
        throw RunError("rank {} ends with the wrong contributions to chunk {} of part {} ({} of them)", rank, chunk,
                       part_id_, held.count());
      }
    }
  }

 private:
  std::uint32_t group_of(Chip member) const { return grouping_.group_of(member & ~switch_above); }

  bool is_right(const Contributors& held, Chip rank, std::uint32_t owner) const {
    const std::uint32_t position = grouping_.position_of(rank);
    const auto is_only = [&](std::uint32_t source) {
      return held.count() == 1 && held[grouping_.member(group_of(rank), source)];
    };
    switch (collective_) {
      case Collective::all_reduce:
        return held.count() == grouping_.size;
      case Collective::all_gather:
        return is_only(owner);
      case Collective::broadcast:
        return is_only(grouping_.root_of(group_of(rank)));
      case Collective::send_recv:
        return is_only((position + grouping_.size - 1) % grouping_.size);
      default:
        return position != owner || held.count() == grouping_.size;
    }
  }

  /// Each position passes on what it holds once its last input is in, which is all that the engines guarantee. A
  /// position handles one chunk. In an all-to-all, a position that does not add what it gets is a relay and keeps
  /// nothing.
  void run_pipeline(Team team, const std::vector<Chip>& members) {
    const Stage& stage = program_.stages[team.stage];
    if (stage.message.count * stage.rounds < part_.size_of(1).count) {
      throw RunError("stage {} sends {} bytes for a payload of {}", team.stage, stage.message.count * stage.rounds,
                     part_.size_of(1).count);
    }
    std::vector<Cell> held(members.size());
    std::vector<std::uint64_t> chunks(members.size());
    for (std::uint32_t position = 0; position < held.size(); ++position) {
      chunks[position] = stage.payload({team.index, 0, position, position, members[position]}).chunks.at(0);
      if ((members[position] & switch_above) == 0) held[position] = touch(team, members[position], chunks[position]);
    }
    std::vector<bool> has_sent(members.size());
    for (const PipelineEdge& edge : *stage.edges) {
      if (has_sent.at(edge.to)) throw RunError("stage {} feeds position {} after it has sent", team.stage, edge.to);
      has_sent.at(edge.from) = true;
      const Delivery delivery{members[edge.to] & ~switch_above, chunks[edge.to], edge.reduce,
                              held[edge.from].contributors};
      const bool is_all_to_all = collective_ == Collective::all_to_all;
      if (chunks[edge.from] != delivery.chunk || (is_all_to_all && delivery.contributors.count() > 1))
        throw RunError("stage {} sends more than one chunk from position {}", team.stage, edge.from);
      deliver(team, delivery, held[edge.to]);
      if ((members[edge.to] & switch_above) != 0) continue;
      Cell& cell = touch(team, delivery.to, delivery.chunk);
      if (!is_all_to_all) cell = held[edge.to];
      if (is_all_to_all && edge.reduce) deliver(team, delivery, cell);
    }
  }

  /// Returns a cell for a team to read or write, after checking that the team follows the cell's last writer.
  Cell& touch(Team team, Chip rank, std::uint64_t chunk) {
    if (chunk >= part_.chunks) throw RunError("stage {} names chunk {} of {}", team.stage, chunk, part_.chunks);
    Cell& cell = cells_[rank * part_.chunks + chunk];
    if (cell.writer != Team{} && cell.writer != team && !ancestors_[team.stage][cell.writer.stage]) {
      throw RunError("stage {} uses chunk {} at rank {} without waiting for stage {}", team.stage, chunk, rank,
                     cell.writer.stage);
    }
    return cell;
  }

  /// Reads one message's chunks at its sender, and adds them to `deliveries_`.
  void post(Team team, const Send& send, Chip to) {
    const Stage& stage = program_.stages[team.stage];
    const Payload payload = stage.payload(send);
    if (payload.part != part_id_) throw RunError("team {} of stage {} changes part", team.index, team.stage);
    std::uint64_t pieces = 0;
    for (const std::uint64_t chunk : payload.chunks) {
      const Contributors& contributors = touch(team, send.from, chunk).contributors;
      pieces += collective_ == Collective::all_to_all ? contributors.count() : 1;
      deliveries_.push_back({to, chunk, payload.reduce, contributors});
    }
    if (stage.message < part_.size_of(pieces)) {
      throw RunError("stage {} sends {} bytes for a payload of {}", team.stage, stage.message.count,
                     part_.size_of(pieces).count);
    }
  }

  static void deliver(Team team, const Delivery& delivery, Cell& cell) {
    if (delivery.reduce && (cell.contributors & delivery.contributors).any()) {
      throw RunError("stage {} adds a contribution twice to chunk {} at rank {}", team.stage, delivery.chunk,
                     delivery.to);
    }
    cell = {delivery.reduce ? cell.contributors | delivery.contributors : delivery.contributors, team};
  }

  const Program& program_;
  Collective collective_;
  Grouping grouping_;
  std::uint32_t part_id_;
  Part part_;
  std::vector<std::vector<bool>> ancestors_;
  std::vector<Cell> cells_;  // by rank, then chunk
  std::vector<Delivery> deliveries_;
  std::vector<bool> involved_;  // by group
};

void verify(const Program& program, Collective collective, const Grouping& grouping, Bytes size) {
  std::vector<std::vector<Team>> teams_by_part(program.parts.size());
  for (StageId id = 0; id < program.stages.size(); ++id) {
    const Stage& stage = program.stages[id];
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      teams_by_part.at(stage.payload({team, 0, 0, 1, stage.members(team).front()}).part).push_back({id, team});
    }
  }
  std::vector<std::uint64_t> covered(grouping.count());
  for (std::uint32_t part = 0; part < program.parts.size(); ++part) {
    PartRun run(program, collective, grouping, part);
    for (const Team team : teams_by_part[part]) run.run(team);
    run.check_result(covered);
  }
  if (grouping.size > 1 && std::ranges::min(covered) < size.count) {
    throw RunError("the parts cover {} of {} bytes", std::ranges::min(covered), size.count);
  }
}

}  // namespace

std::optional<std::string> find_flaw(const Program& program, Collective collective, const Grouping& grouping,
                                     Bytes size) {
  if (grouping.ranks > most_verified_ranks) {
    throw InputError("the verifier takes up to {} ranks, not {}", most_verified_ranks, grouping.ranks);
  }
  try {
    verify(program, collective, grouping, size);
  } catch (const RunError& flaw) {
    return flaw.what();
  }
  return std::nullopt;
}

}  // namespace podsim
