#include "workloads/training/operators.h"

#include <algorithm>

#include "workloads/training/work.h"

namespace podsim::training {
namespace {

/// Read and written for each score of unfused attention: the softmax 2 + 2; dropout 2 + 2, and its mask 1.
constexpr double softmax_bytes = 9;

/// The size of a head at which attention runs at its stated efficiency.
constexpr double usual_head_size = 128;

}  // namespace

double Operators::memory_s(double bytes) const {
  return chip_.slowdown * bytes / (chip_.memory_bandwidth.bytes_per_second * chip_.memory_efficiency);
}

double Operators::operator_s(double flops, double speed, double bytes) const {
  const double rate = chip_.peak_flops * chip_.matmul_efficiency * framework_.matmul_efficiency * speed;
  return chip_.slowdown * chip_.operator_latency.seconds() + std::max(chip_.slowdown * flops / rate, memory_s(bytes));
}

double Operators::elementwise_s(double bytes) const { return operator_s(0, 1, framework_.elementwise_traffic * bytes); }

MatmulTimes Operators::matmul(const Matmul& matmul) const {
  const Weights& weights = matmul.weights;
  const double edge = chip_.matmul_tile / 2;
  const double flops = 2 * (matmul.rows + matmul.copies * edge) * (weights.inputs + edge) * (weights.outputs + edge);
  const double speed = (matmul.fp8 ? chip_.fp8_speedup : 1) * (matmul.is_grouped ? framework_.expert_efficiency : 1);
  const double activation_bytes = value_bytes * matmul.rows * (weights.inputs + weights.outputs);
  const double parameters = matmul.copies * weights.inputs * weights.outputs;
  const double seconds = operator_s(flops, speed, activation_bytes + (matmul.fp8 ? 1 : value_bytes) * parameters);
  // A gradient that is wider than the weights is read and written again, to add each micro-batch to it.
  const double gradient_bytes = framework_.gradient_bytes * (framework_.gradient_bytes > value_bytes ? 2 : 1);
  return {seconds, seconds, operator_s(flops, speed, activation_bytes + gradient_bytes * parameters)};
}

AttentionCosts Operators::attention(const AttentionCore& core) const {
  const double scores = core.queries * core.context;
  if (!chip_.fused_attention) {
    const double products_s = 2 * operator_s(scores * core.width, 1, value_bytes * scores + core.bytes / 2);
    return {products_s + operator_s(0, 1, softmax_bytes * scores),
            2 * products_s + operator_s(0, 1, (softmax_bytes + value_bytes) * scores), (2 * value_bytes + 1) * scores};
  }
  // The kernel computes half a block too many at the causal mask, and as many again at the far end of a window.
  const double edges = core.context < core.sequence ? 2 : 1;
  const double unmasked = core.context * (1 - core.context / core.sequence / 2);
  const double keys = std::min(core.sequence, unmasked + edges * framework_.attention_block / 2);
  const double edge = chip_.matmul_tile / 2;
  const double of_head_size = (1 + edge / usual_head_size) / (1 + edge / (core.width / 2));
  const double forward_s =
      operator_s(2 * core.queries * keys * core.width,
                 chip_.attention_efficiency * framework_.attention_efficiency * of_head_size, core.bytes);
  // No scores are stored, so the backward pass has five products to the forward's two.
  return {forward_s, 2.5 * forward_s, 4 * core.queries};
}

}  // namespace podsim::training
