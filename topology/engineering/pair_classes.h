// Finds the pairs of blocks that a problem cannot tell apart. Some optimum treats such pairs alike, so the linear
// program needs one constraint for each class. An all-to-all on even circuits has one class, whatever its size.
//
// Pairs start in classes by demand and capacity. A class is then split until its pairs (i, j) agree in the class of
// (j, i), and in how often each two classes occur as (i, k) and (k, j). That is Weisfeiler and Leman's refinement.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/engineering/path_problem.h"

namespace podsim {

struct PairClass {
  std::uint32_t from;  // this and `to` are its first pair. They are equal for a class of blocks
  std::uint32_t to;
  std::uint32_t pairs = 0;
};

struct PairClasses {
  BlockMatrix<std::uint32_t> of;  // an index into `all`; the diagonal has the classes of the blocks themselves
  std::vector<PairClass> all;
};

PairClasses classify_pairs(const PathProblem& problem);

}  // namespace podsim
