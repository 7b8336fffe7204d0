#include "collectives/torus_phases.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "collectives/phases.h"
#include "collectives/torus_shares.h"

namespace podsim {
namespace {

/// One slice of the buffer, and the way that it takes round the torus.
struct Channel {
  std::vector<int> axes;  // in the order that it reduces them
  bool down = false;      // whether it goes in the negative direction of each axis
  std::uint32_t part = 0;
  std::uint64_t block_chunks = 1;
};

/// The rings that the links of one axis form: one chip of each, and their common length.
struct AxisRings {
  std::vector<Chip> starts;
  std::uint32_t length = 0;
};

std::shared_ptr<const AxisRings> find_rings(const Lattice& torus, int axis) {
  auto rings = std::make_shared<AxisRings>();
  std::vector<bool> seen(torus.chips());
  for (Chip start = 0; start < torus.chips(); ++start) {
    if (!seen[start]) rings->starts.push_back(start);
    for (Chip chip = start; !seen[chip]; chip = torus.step(chip, direction_of(axis, false))) seen[chip] = true;
  }
  rings->length = torus.chips() / static_cast<std::uint32_t>(rings->starts.size());
  return rings;
}

/// The blocks of the owners `along` steps away on the axis of `step`, and any number of steps on each later axis.
Payload slab_payload(const Lattice& torus, const Channel& channel, std::size_t step, Chip from, std::uint32_t along,
                     bool reduce) {
  // A sum travels towards its owner, and a result away from it.
  const int sign = reduce != channel.down ? 1 : -1;
  std::uint32_t owners = 1;
  for (std::size_t later = step + 1; later < channel.axes.size(); ++later) owners *= torus.side(channel.axes[later]);

  Payload payload{channel.part, reduce};
  for (std::uint32_t index = 0; index < owners; ++index) {
    Offset offset{};
    offset[channel.axes[step]] = sign * static_cast<int>(along);
    std::uint32_t rest = index;
    for (std::size_t later = step + 1; later < channel.axes.size(); ++later) {
      const int axis = channel.axes[later];
      offset[axis] = sign * static_cast<int>(rest % torus.side(axis));
      rest /= torus.side(axis);
    }
    append_chunks(payload, torus.shift(from % torus.chips(), offset) * channel.block_chunks, channel.block_chunks);
  }
  return payload;
}

Stage axis_stage(const Lattice& torus, std::uint32_t domains, const Channel& channel, std::size_t step,
                 const std::shared_ptr<const AxisRings>& rings, bool reduce) {
  const int axis = channel.axes[step];
  const auto per_domain = static_cast<std::uint32_t>(rings->starts.size());
  Stage stage{.name = reduce ? "reduce-scatter" : "all-gather",
              .teams = domains * per_domain,
              .team_size = rings->length,
              .rounds = torus.side(axis) - 1};
  stage.members = [=, direction = direction_of(axis, channel.down)](std::uint32_t team) {
    std::vector<Chip> members(rings->length);
    Chip local = rings->starts[team % per_domain];
    for (Chip& member : members) {
      member = team / per_domain * torus.chips() + local;
      local = torus.step(local, direction);
    }
    return members;
  };
  stage.payload = [=, rounds = stage.rounds](const Send& send) {
    return slab_payload(torus, channel, step, send.from, reduce ? rounds - send.round : send.round, reduce);
  };
  stage.same_from_every_chip = domains == 1;
  return stage;
}

}  // namespace

void add_torus_channels(const Request& request, std::uint64_t block_chunks, const MiddleStages& middle,
                        Program& program) {
  const Lattice& torus = request.layout.torus.value();
  const Phase phase = phase_of(request.collective);
  const std::vector<int> axes = torus.linked_axes();
  const std::vector<double> shares = channel_shares(torus, request.layout.axis_rates);
  std::array<std::shared_ptr<const AxisRings>, max_axes> rings;
  for (const int axis : axes) rings.at(axis) = find_rings(torus, axis);

  // Cutting at running totals makes the parts add up to the buffer exactly.
  double share_so_far = 0;
  std::uint64_t bytes_so_far = 0;
  for (std::size_t index = 0; index < 2 * axes.size(); ++index) {
    share_so_far += shares[index / 2] / 2;
    const auto cut = static_cast<std::uint64_t>(std::llround(share_so_far * request.size.real()));
    const std::uint64_t end = index + 1 == 2 * axes.size() ? request.size.count : std::min(cut, request.size.count);
    const Part part{{end - std::exchange(bytes_so_far, end)}, torus.chips() * block_chunks};
    if (part.bytes.count == 0) continue;

    const Channel channel{axis_order(torus, index / 2), index % 2 == 1, program.add(part), block_chunks};
    std::vector<StageId> last;
    const auto add_step = [&](std::size_t step, bool reduce) {
      Stage stage = axis_stage(torus, request.layout.domains(), channel, step, rings.at(channel.axes[step]), reduce);
      std::uint64_t chunks = part.chunks;
      for (std::size_t done = 0; done <= step; ++done) chunks /= torus.side(channel.axes[done]);
      stage.message = part.size_of(chunks);
      stage.after = last;
      last = {program.add(std::move(stage))};
    };
    for (std::size_t step = 0; phase != Phase::all_gather && step < axes.size(); ++step) add_step(step, true);
    last = middle(channel.part, last);
    for (std::size_t step = axes.size(); phase != Phase::reduce_scatter && step-- > 0;) add_step(step, false);
  }
}

}  // namespace podsim
