// Every combination of the listed values, system by system. Keys that change the fabric vary most slowly, so the rows
// come in batches that share one. `--algorithm all` leaves out the rows that cannot run, and `--layout` gives a row for
// each of the fastest layouts.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/progress.h"
#include "settings/keys.h"
#include "settings/point.h"
#include "settings/settings.h"

namespace podsim {

class Sweep {
 public:
  /// Each element is one system with the run keys laid over it. Throws an InputError past the limit on rows.
  /// `progress` hears of the search for layouts.
  explicit Sweep(std::vector<Settings> systems, const Progress& progress = {});
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;

  std::size_t rows() const { return rows_; }
  Point point(std::size_t row) const;

  /// The first row after this one that has another fabric.
  std::size_t batch_end(std::size_t row) const;

  /// The keys of systems that have more than one value.
  const std::vector<const Key*>& swept_keys() const { return swept_keys_; }

 private:
  struct Block {
    Settings settings;
    std::vector<const Setting*> axes;
    std::size_t first_row = 0;
    std::size_t batch_rows = 1;
  };

  // A combination counts among all the listed values, and a row among those that are kept.
  const Block& block_of(std::size_t combination) const;
  Point combine(std::size_t combination) const;
  std::size_t end_of_batch(std::size_t combination) const;
  void keep_what_can_run();
  void choose_layouts(const Progress& progress);

  std::vector<Block> blocks_;
  std::vector<const Key*> swept_keys_;
  std::size_t rows_ = 0;
  std::vector<std::size_t> kept_;  // by row, its combination; empty if all are kept
  std::vector<Settings> layouts_;  // by row, where they were chosen
};

}  // namespace podsim
