#include "collectives/synthesis/synthesis.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "collectives/synthesis/search.h"

namespace podsim {
namespace synthesis {
namespace {

/// The search ends after this much of Resources::work, with the best schedules that it has seen.
constexpr double most_work = 3e9;

constexpr std::uint32_t most_pieces = 256;

/// The most pairs of members times pieces, which is the least number of edges in the program.
constexpr std::uint64_t most_pair_pieces = 2U << 20;

/// Runs all groups' searches at rising steepness, and then again with pieces of half the size while that may help.
class Synthesis {
 public:
  Synthesis(const Fabric& fabric, Collective collective, const Grouping& grouping, Bandwidth send_rate,
            std::uint64_t seed, const Progress& progress)
      : progress_(progress),
        router_(fabric, send_rate, seed, resources_),
        edges_(std::uint64_t{grouping.ranks} * (collective == Collective::broadcast ? 1 : grouping.size)) {
    for (std::uint32_t group = 0; group < grouping.count(); ++group) {
      std::vector<Chip> chips(grouping.size);
      for (std::uint32_t position = 0; position < grouping.size; ++position)
        chips[position] = grouping.member(group, position);
      Connections connections(router_, std::move(chips));
      searches_.push_back(collective == Collective::all_to_all
                              ? make_path_search(std::move(connections), resources_)
                              : make_tree_search(std::move(connections), resources_, collective,
                                                 static_cast<Position>(grouping.root_of(group))));
    }
  }

  std::vector<JointSchedule> run() {
    keep_if_best();
    for (double before = best_load_;; before = best_load_) {
      anneal();
      const double fineness = resources_.fineness();
      const bool is_fine_enough = fineness >= (best_load_ > 0.99 * before ? 100 : 300);
      if (is_fine_enough || pieces_ == most_pieces || 2 * pieces_ * edges_ > most_pair_pieces || !may_go_on()) break;
      for (const auto& search : searches_) search->double_pieces();
      resources_.double_loads();
      pieces_ *= 2;
    }
    return std::move(best_);
  }

 private:
  bool may_go_on() const {
    const double share = static_cast<double>(resources_.work()) / most_work;
    if (progress_) progress_(std::min(share, 1.0));
    return share < 1;
  }

  /// Past the fineness, a steeper price only forbids the moves that one piece's size makes necessary.
  void anneal() {
    constexpr int most_passes = 12;
    for (int steepness = pieces_ == 1 ? 8 : 16; steepness <= 256; steepness *= 2) {
      for (int pass = 0; pass < most_passes && may_go_on(); ++pass) {
        resources_.set_steepness(steepness);
        const double before = resources_.total_price();
        for (const auto& search : searches_) search->improve([this] { return may_go_on(); });
        keep_if_best();
        // The logarithm of the total price, divided by the steepness, is a smooth measure of the busiest load.
        if (std::log(before / resources_.total_price()) / steepness < 5e-4) break;
      }
      if (steepness > 2 * resources_.fineness()) break;
    }
  }

  /// More pieces, and longer paths, must gain something to be worth it.
  void keep_if_best() {
    JointSchedule joint{.busiest = resources_.busiest() / pieces_};
    const auto score = [](const JointSchedule& of) { return of.busiest * (1 + 0.004 * std::log2(of.longest_path)); };
    for (const auto& search : searches_) {
      joint.by_group.push_back(search->schedule());
      joint.longest_path = std::max(joint.longest_path, joint.by_group.back().longest_path());
    }
    best_load_ = std::min(best_load_, joint.busiest);
    const bool has_more_pieces = best_.empty() || best_.back().by_group.front().pieces < pieces_;
    if (!best_.empty() && score(joint) >= score(best_.back()) * (has_more_pieces ? 0.997 : 1 - 1e-6)) return;
    if (!has_more_pieces) best_.pop_back();
    best_.push_back(std::move(joint));
  }

  const Progress& progress_;
  Resources resources_;
  Router router_;
  std::uint64_t edges_;                            // of the program, for each piece
  std::vector<std::unique_ptr<Search>> searches_;  // by group
  std::uint32_t pieces_ = 1;
  std::vector<JointSchedule> best_;  // by number of pieces
  double best_load_ = std::numeric_limits<double>::infinity();
};

}  // namespace
}  // namespace synthesis

std::vector<JointSchedule> synthesize(const Fabric& fabric, Collective collective, const Grouping& grouping,
                                      Bandwidth send_rate, std::uint64_t seed, const Progress& progress) {
  return synthesis::Synthesis(fabric, collective, grouping, send_rate, seed, progress).run();
}

const JointSchedule& best_for(std::span<const JointSchedule> schedules, Bytes size, Bytes packet) {
  return *std::ranges::min_element(schedules, {}, [&](const JointSchedule& joint) {
    const double packets =
        std::max(1.0, size.real() / static_cast<double>(joint.by_group.front().all_pieces()) / packet.real());
    return joint.busiest * (1 + (joint.longest_path - 1) / packets);
  });
}

}  // namespace podsim
