// The roofline model, which derives each chip's work from a model and a plan. An operator takes a fixed latency, plus
// the longer of its arithmetic at the chip's achieved rate and its bytes at the achieved memory bandwidth.
#pragma once

#include "workloads/training/model.h"
#include "workloads/training/work.h"

namespace podsim::training {

/// The speed and memory of a chip, and how well its kernels use them. docs/training.md gives the defaults.
struct Accelerator {
  double peak_flops = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double matmul_efficiency = 1;     // the share of peak_flops that matmuls reach
  double attention_efficiency = 1;  // fused attention's rate, as a share of the matmuls' rate
  double memory_efficiency = 1;     // the share of memory_bandwidth that operators reach
  Time operator_latency;            // added to every operator
  bool fused_attention = true;      // attention skips masked scores and stores none
  bool tensor_overlap = false;      // with sequence parallelism, tensor collectives run beside their matmuls
};

/// Returns the tasks, parameters and activations of one chip for one micro-batch.
Work work_of(const Model& model, const Plan& plan, const Accelerator& chip);

}  // namespace podsim::training
