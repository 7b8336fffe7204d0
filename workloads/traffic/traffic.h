// Traffic that users list themselves. Each is the contents of the setting of the same name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.h"

namespace podsim {

struct Transfer {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Bytes size;
  Time start;
  std::size_t line = 0;
};

struct Traffic {
  std::string name;  // of its file
  std::vector<Transfer> transfers;
  std::uint32_t ranks = 0;  // one more than the highest
};

/// Of an all-to-all, with a row for each sender.
struct Matrix {
  std::string name;
  std::uint32_t ranks = 0;
  std::vector<double> weights;
};

}  // namespace podsim
