// A sweep is every combination of a study's listed values, system by system. Keys that change the fabric vary most
// slowly, so the rows come in batches that share one. `--algorithm all` leaves out the rows that cannot run, and a
// workload's search, such as `--layout`, turns one combination into a row for each of its answers.
#pragma once

#include <cstddef>
#include <vector>

#include "core/progress.h"
#include "settings/point.h"

namespace podsim {

class Sweep {
 public:
  /// Each element of `systems` is one system with the study's other keys laid over it. Throws an InputError past the
  /// limit on rows. `progress` is told how far a search has got.
  explicit Sweep(std::vector<Settings> systems, const Progress& progress = {});
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;

  std::size_t rows() const { return rows_; }

  /// Returns the values of a row's keys. The point refers to the sweep.
  Point point(std::size_t row) const;

  /// Returns the first row after this one that has another fabric.
  std::size_t batch_end(std::size_t row) const;

  /// The system keys that have more than one value. Each becomes a column.
  const std::vector<const Key*>& swept_keys() const { return swept_keys_; }

 private:
  // A combination is numbered among all the listed values, and a row among those that are kept.

  /// The combinations of one system.
  struct Block {
    Settings settings;
    std::vector<const Setting*> axes;  // the settings with several values, the slowest to vary first
    std::size_t first_combination = 0;
    std::size_t batch_size = 1;  // how many consecutive combinations share a fabric
  };

  /// Finds the block's axes, and counts its combinations as rows.
  void add_combinations(Block& block);

  const Block& block_of(std::size_t combination) const;
  Point combine(std::size_t combination) const;
  std::size_t end_of_batch(std::size_t combination) const;
  void keep_what_can_run();
  void run_searches(const Progress& progress);

  /// Ends a batch wherever the workload or its search gives the next row other domains.
  void split_batches();

  std::vector<Block> blocks_;
  std::vector<const Key*> swept_keys_;
  std::size_t rows_ = 0;
  std::vector<std::size_t> kept_;        // by row, its combination; empty if all are kept
  std::vector<Settings> found_;          // by row, the keys that a search found; empty without a search
  std::vector<std::size_t> batch_ends_;  // in rows; empty if row keys never change the fabric
};

}  // namespace podsim
