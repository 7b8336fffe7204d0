// Loops that run on several threads, with OpenMP.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <vector>

#include <omp.h>

namespace podsim {

/// Returns how many threads OpenMP would use: the cores, unless OMP_NUM_THREADS says otherwise.
inline int available_threads() { return omp_get_max_threads(); }

/// Calls `work(index)` for each index below `count`, on up to `threads` threads. If several calls throw, the exception
/// of the lowest index is rethrown, as in a plain loop.
template <typename Work>
void in_parallel(std::size_t count, int threads, const Work& work) {
  if (count == 1 || threads == 1) {  // outside any parallel region, so that the work may open its own
    for (std::size_t index = 0; index < count; ++index) work(index);
    return;
  }
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> failed = count;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t index = 0; index < count; ++index) {
    try {
      if (index < failed) work(index);
    } catch (...) {
      errors[index] = std::current_exception();
      failed = index;
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace podsim
