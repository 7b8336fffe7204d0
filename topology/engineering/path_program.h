// Solves a path problem exactly, by the simplex method, with one variable for each class of paths.
#pragma once

#include <optional>

#include "topology/engineering/path_problem.h"

namespace podsim {

/// Returns nothing if the program has too many classes of paths to be solved quickly, or if Clp gives up.
std::optional<PathSolution> solve_by_simplex(const PathProblem& problem);

}  // namespace podsim
