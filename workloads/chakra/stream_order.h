// Rebuilds the dependencies between a rank's kernels, which PyTorch's converter leaves out. Its kernels depend only on
// the host's nodes that launch them, so without these rules no communication would ever wait for computation:
//
// - A stream runs its kernels in the order of their launches. Consecutive sends and receives start together, as they do
//   in a group of NCCL's.
// - Communication waits for the compute kernels that were launched before it on any stream, unless the trace already
//   says which kernel of another stream it waits for.
//
// A trace does not record when another stream waits for communication, so none is assumed to.
#pragma once

#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Adds those dependencies among the nodes that name a stream, and a warning that says what is assumed. Also warns if
/// nothing orders a trace's communication against its compute. Call it before the ranks are matched. Throws an
/// InputError past the limit on dependencies.
void add_stream_order(Trace& trace);

}  // namespace podsim::chakra
