#include "study/sweep.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"

namespace podsim {

Sweep::Sweep(std::vector<Settings> systems) : blocks_(systems.size()) {
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    Block& block = blocks_[index];
    block.settings = std::move(systems[index]);
    block.first_row = rows_;
    std::size_t rows = 1;
    for (const Key& key : keys()) {
      const auto found = block.settings.find(key.name);
      if (key.arity != Arity::sweeps || key.scope == Scope::command || found == block.settings.end()) continue;
      const std::size_t values = found->second.values.size();
      if (values == 1) continue;
      block.axes.push_back(&found->second);
      rows *= values;
      if (rows_ + rows > limits::rows) {
        throw InputError("{}: with its {} values the sweep is past the limit of {} rows", found->second.origin, values,
                         format_count(limits::rows));
      }
      if (key.scope == Scope::row) block.batch_rows *= values;
      if (key.scope == Scope::system && std::ranges::count(swept_keys_, &key) == 0) swept_keys_.push_back(&key);
    }
    rows_ += rows;
  }
}

const Sweep::Block& Sweep::block_of(std::size_t row) const {
  return *(std::ranges::upper_bound(blocks_, row, {}, &Block::first_row) - 1);
}

Point Sweep::point(std::size_t row) const {
  const Block& block = block_of(row);
  Point::Picks picks;
  std::size_t rest = row - block.first_row;
  for (auto axis = block.axes.rbegin(); axis != block.axes.rend(); ++axis) {
    picks.emplace_back(*axis, rest % (*axis)->values.size());
    rest /= (*axis)->values.size();
  }
  return Point(block.settings, std::move(picks));
}

std::size_t Sweep::batch_end(std::size_t row) const {
  const Block& block = block_of(row);
  return row - (row - block.first_row) % block.batch_rows + block.batch_rows;
}

}  // namespace podsim
