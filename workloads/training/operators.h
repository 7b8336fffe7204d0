// The roofline model of one operator: a fixed latency, plus the longer of its arithmetic at the chip's achieved rate
// and its bytes at the achieved memory bandwidth.
#pragma once

#include <cstdint>

#include "core/units.h"
#include "workloads/training/framework.h"
#include "workloads/training/model.h"

namespace podsim::training {

/// The speed and memory of a chip, and how well its kernels use them. docs/training.md gives the defaults.
struct Accelerator {
  double peak_flops = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double matmul_efficiency = 1;     // the share of peak_flops that large matmuls reach
  double attention_efficiency = 1;  // fused attention's rate, as a share of the matmuls' rate
  double memory_efficiency = 1;     // the share of memory_bandwidth that operators reach
  Time operator_latency;            // added to every operator
  bool fused_attention = true;      // attention skips masked scores and stores none
  bool tensor_overlap = false;      // with sequence parallelism, tensor collectives run beside their matmuls
  double fp8_speedup = 1;           // the rate of a large FP8 matmul over that of a BF16 one
  double matmul_tile = 0;           // a matmul costs as if each of its three sides were half this much longer
  double slowdown = 1;              // multiplies every operator's time
};

/// `rows` rows, shared evenly among `copies` matrices of the shape `weights`.
struct Matmul {
  double rows = 0;
  Weights weights;
  double copies = 1;
  bool fp8 = false;
  bool is_grouped = false;  // the copies are experts, whose rows are known only at run time
};

/// The seconds of the three matmuls that a weight matrix takes part in.
struct MatmulTimes {
  double forward_s = 0;
  double input_gradient_s = 0;
  double weight_gradient_s = 0;
};

/// Attention's core on one chip, between the projections.
struct AttentionCore {
  double queries = 0;   // tokens x heads
  double context = 0;   // the keys that a query may see, before the causal mask
  double sequence = 0;  // the tokens of a whole sequence
  double width = 0;     // the elements of one head's key and value together
  double bytes = 0;     // of the queries, keys, values and results
};

struct AttentionCosts {
  double forward_s = 0;
  double backward_s = 0;
  double kept_bytes = 0;  // stored for the backward pass, beyond the inputs and the result
};

/// Times operators on one chip under one framework. It refers to both.
class Operators {
 public:
  Operators(const Accelerator& chip, const Framework& framework) : chip_(chip), framework_(framework) {}

  /// Returns the time to stream `bytes` through memory, without an operator's latency.
  double memory_s(double bytes) const;

  /// Returns the time of an elementwise operator that has to move at least `bytes`.
  double elementwise_s(double bytes) const;

  /// Returns the least time of one pass through a layer with experts.
  double host_s() const { return chip_.slowdown * framework_.expert_host_s; }

  MatmulTimes matmul(const Matmul& matmul) const;
  AttentionCosts attention(const AttentionCore& core) const;

 private:
  /// `speed` is the rate of the arithmetic over that of a large BF16 matmul.
  double operator_s(double flops, double speed, double bytes) const;

  const Accelerator& chip_;
  const Framework& framework_;
};

}  // namespace podsim::training
