// From a model and a plan to each chip's work. An operator takes a fixed latency, plus the longer of its arithmetic at
// the chip's achieved rate and its bytes at the achieved memory bandwidth.
#pragma once

#include "workloads/training/model.h"
#include "workloads/training/work.h"

namespace podsim::training {

/// A chip with its kernels. docs/training.md describes each field.
struct Accelerator {
  double peak_flops = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double matmul_efficiency = 1;
  double attention_efficiency = 1;  // as a share of the matmuls' rate
  double memory_efficiency = 1;
  Time operator_latency;
  bool fused_attention = true;
  bool tensor_overlap = false;
};

Work work_of(const Model& model, const Plan& plan, const Accelerator& chip);

}  // namespace podsim::training
