#include "collectives/program.h"

namespace podsim {

Stage delay_stage(std::vector<Chip> chips, Time length) {
  return {.name = "delay",
          .pattern = Pattern::delay,
          .team_size = static_cast<std::uint32_t>(chips.size()),
          .wait = length,
          .members = [chips = std::move(chips)](std::uint32_t) { return chips; }};
}

Stage transfer_stage(Chip from, Chip to, Bytes size) {
  if (from == to || size.count == 0) return delay_stage({from}, {});
  return {.name = "transfer", .pattern = Pattern::transfer, .message = size, .members = [=](std::uint32_t) {
            return std::vector{from, to};
          }};
}

Stage with_shared_members(Stage stage) {
  stage.members = [shared = std::make_shared<const decltype(stage.members)>(std::move(stage.members))](
                      std::uint32_t team) { return (*shared)(team); };
  stage.payload = nullptr;
  return stage;
}

std::vector<StageId> Program::append(const Program& other, const std::vector<StageId>& after) {
  const auto first = static_cast<StageId>(stages.size());
  std::vector<bool> is_followed(other.stages.size());
  for (Stage stage : other.stages) {
    stage.payload = nullptr;  // the parts that it refers to are not copied
    for (StageId& earlier : stage.after) is_followed[std::exchange(earlier, earlier + first)] = true;
    if (stage.after.empty()) stage.after = after;
    add(std::move(stage));
  }
  std::vector<StageId> last;
  for (StageId id = 0; id < is_followed.size(); ++id) {
    if (!is_followed[id]) last.push_back(first + id);
  }
  return last;
}

std::vector<std::vector<StageId>> Program::successors() const {
  std::vector<std::vector<StageId>> waiting(stages.size());
  for (StageId stage = 0; stage < stages.size(); ++stage) {
    for (const StageId earlier : stages[stage].after) waiting[earlier].push_back(stage);
  }
  return waiting;
}

}  // namespace podsim
