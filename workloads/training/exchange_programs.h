// The program of each exchange in each pipeline stage, with all of that stage's groups in it. Each is made once.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "collectives/program.h"
#include "workloads/training/work.h"

namespace podsim::training {

/// What a collective runs as on consecutive groups of these chips.
using LowerCollective = std::function<Program(Collective, Bytes, const std::vector<Chip>&, std::uint32_t group_size)>;

class ExchangePrograms {
 public:
  struct Entry {
    Program program;
    std::uint32_t first_class = 0;  // its stages have consecutive ones, after one for each pipeline stage's delays
  };

  /// Rank r runs on `chips[r]`, or on chip r if that is empty.
  ExchangePrograms(const Plan& plan, std::vector<Chip> chips, LowerCollective lower);

  const Entry& of(const Exchange& exchange, std::uint32_t stage);

  /// A delay of all the stage's chips.
  const Stage& delay_of(std::uint32_t stage) const { return delays_[stage]; }

 private:
  std::vector<Chip> chips_of(Group group, std::uint32_t stage) const;

  Plan plan_;
  std::vector<Chip> chips_;
  LowerCollective lower_;
  std::vector<Stage> delays_;
  std::map<std::pair<Exchange, std::uint32_t>, Entry> entries_;
  std::uint32_t classes_;
};

}  // namespace podsim::training
