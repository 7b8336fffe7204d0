#include "workloads/training/roofline.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace podsim::training {
namespace {

using enum Collective;

// Bytes read and written for each element in the forward pass.
constexpr double norm_and_residual_bytes = 11;  // a norm 2 + 2; the sum 4 + 2, and a dropout mask 1
constexpr double softmax_bytes = 9;             // the softmax 2 + 2; dropout 2 + 2, and its mask 1
constexpr double loss_bytes = 14;               // logits widened to 32 bits 2 + 4, then their softmax 4 + 4
constexpr double routing_bytes = 8;             // sorted by expert 2 + 2, and back

/// Backward, an elementwise operator reads the gradient as well as its input.
constexpr double backward_bytes_ratio = 1.5;

/// Adam reads and writes a 32-bit weight and two moments, reads the gradient, and writes the 16-bit weight.
constexpr double update_bytes = 2 * 12 + 2 * value_bytes;

/// Builds the Unit of the embedding, a layer or the output, operator by operator.
class UnitBuilder {
 public:
  UnitBuilder(const Model& model, const Plan& plan, const Accelerator& chip)
      : model_(model),
        plan_(plan),
        chip_(chip),
        tokens_(static_cast<double>(plan.micro_batch) * plan.sequence / plan.cp),
        hidden_elements_(tokens_ * model.hidden),
        local_elements_(hidden_elements_ / (plan.sequence_parallel ? plan.tp : 1)) {}

  double boundary_bytes() const { return value_bytes * hidden_elements_ / plan_.tp; }
  double vocabulary() const { return ceil_div(model_.vocabulary, plan_.tp); }
  double memory_s(double bytes) const {
    return bytes / (chip_.memory_bandwidth.bytes_per_second * chip_.memory_efficiency);
  }

  Unit embedding() {
    unit_ = {.dense_parameters = vocabulary() * model_.hidden};
    elementwise(2 * value_bytes * hidden_elements_);
    forward(0, {Group::tensor, plan_.sequence_parallel ? reduce_scatter : all_reduce, value_bytes * hidden_elements_});
    if (plan_.sequence_parallel) backward(0, {Group::tensor, all_gather, value_bytes * hidden_elements_});
    return unit_;
  }

  Unit output() {
    const double logits = tokens_ * vocabulary();
    unit_ = {.dense_parameters = model_.tied && plan_.pp == 1 ? 0 : vocabulary() * model_.hidden,
             .kept_bytes = 2 * value_bytes * local_elements_ + 4 * logits};
    enter_block(matmul_s(tokens_, {static_cast<double>(model_.hidden), vocabulary()}, 1),
                value_bytes * hidden_elements_);
    elementwise(loss_bytes * logits);
    return unit_;
  }

  Unit layer(const Layer& layer) {
    // The attention and the MLP each keep the input and the output of their norm, and a dropout mask.
    unit_ = {.dense_parameters = dense_parameters(model_, layer, plan_.tp),
             .kept_bytes = 2 * (2 * value_bytes + 1) * local_elements_};
    elementwise(norm_and_residual_bytes * local_elements_);
    add_block(attention_block(model_, plan_.tp), tokens_, 1);
    add_attention(layer);
    elementwise(norm_and_residual_bytes * local_elements_);
    if (dense_width(model_, layer) > 0) add_mlp(dense_width(model_, layer), tokens_, 1);
    if (layer.has_experts) add_experts();
    if (plan_.recompute == Recompute::full) recompute_all();
    return unit_;
  }

  /// A chip sends the next stage only its share of a tensor that its whole group holds, and the receivers gather it.
  void add_boundary_gather(Tasks& tasks) const {
    if (!plan_.sequence_parallel)
      add(tasks, "", 0, Exchange{Group::tensor, all_gather, value_bytes * hidden_elements_});
  }

 private:
  double operator_s(double flops, double efficiency, double bytes) const {
    return chip_.operator_latency.seconds() + std::max(flops / (chip_.peak_flops * efficiency), memory_s(bytes));
  }

  /// Returns the time to multiply `rows` rows, which are shared among `copies` matrices of the shape `weights`.
  double matmul_s(double rows, Weights weights, double copies) const {
    const double size = weights.inputs * weights.outputs;
    return operator_s(2 * rows * size, chip_.matmul_efficiency,
                      value_bytes * (rows * (weights.inputs + weights.outputs) + copies * size));
  }

  /// Appends a task, unless it is empty. An exchange within a group of one rank is dropped.
  void add(Tasks& tasks, std::string_view name, double seconds, std::optional<Exchange> exchange) const {
    if (exchange && size_of(exchange->group, plan_) == 1) exchange.reset();
    if (seconds > 0 || exchange) tasks.push_back({name, seconds, exchange});
  }

  /// These two append a task whose exchange runs beside its computation.
  void forward(double seconds, const Exchange& exchange) { add(unit_.forward, "forward", seconds, exchange); }
  void backward(double seconds, const Exchange& exchange) { add(unit_.backward, "backward", seconds, exchange); }
  void compute(double forward_s, double backward_s) {
    add(unit_.forward, "forward", forward_s, {});
    add(unit_.backward, "backward", backward_s, {});
  }

  void elementwise(double bytes) { compute(operator_s(0, 1, bytes), operator_s(0, 1, backward_bytes_ratio * bytes)); }

  /// Returns how much of a matmul's time runs beside the exchange that feeds or drains it.
  double overlapped(double seconds) const { return chip_.tensor_overlap && plan_.sequence_parallel ? seconds : 0; }

  /// Adds the first matmuls of a block, which take `seconds` forward, and their tensor collectives of `bytes`.
  /// Backward, each matmul becomes two of the same size: one for the input's gradient, and one for the weights'.
  /// Nothing waits for the second, so the first's result is reduced beside it.
  void enter_block(double seconds, double bytes) {
    compute(seconds - overlapped(seconds), plan_.sequence_parallel ? 0 : seconds);
    if (plan_.sequence_parallel) {
      forward(overlapped(seconds), {Group::tensor, all_gather, bytes});
      backward(seconds, {Group::tensor, all_gather, bytes});  // the input again, as only a share was kept
    }
    backward(seconds, {Group::tensor, plan_.sequence_parallel ? reduce_scatter : all_reduce, bytes});
  }

  /// Adds the last matmul of a block, and the tensor collectives on its output.
  void leave_block(double seconds, double bytes) {
    compute(seconds - overlapped(seconds), 2 * seconds - overlapped(seconds));
    forward(overlapped(seconds), {Group::tensor, plan_.sequence_parallel ? reduce_scatter : all_reduce, bytes});
    if (plan_.sequence_parallel) backward(overlapped(seconds), {Group::tensor, all_gather, bytes});
  }

  void add_block(const Block& block, double rows, double copies) {
    double first_s = 0;
    for (const Weights& weights : block.first) {
      first_s += matmul_s(rows, weights, copies);
      unit_.kept_bytes += value_bytes * rows * weights.outputs;
    }
    unit_.kept_bytes += value_bytes * rows * block.last.inputs;
    const double bytes = value_bytes * rows * model_.hidden;
    enter_block(first_s, bytes);
    leave_block(matmul_s(rows, block.last, copies), bytes);
  }

  void add_mlp(double width, double rows, double copies) {
    const Block block = mlp_block(model_, width, plan_.tp);
    add_block(block, rows, copies);
    elementwise(value_bytes * rows * (block.first[0].outputs + block.last.inputs));
  }

  /// Adds the router, the routed experts and the all-to-alls to and from them. Tokens spread evenly over the experts.
  void add_experts() {
    const double held = ceil_div(model_.experts, plan_.ep);
    const double routed = hidden_elements_ * model_.active_experts / plan_.tp;
    const double router_s =
        matmul_s(tokens_, {static_cast<double>(model_.hidden), static_cast<double>(model_.experts)}, 1);
    compute(router_s, 2 * router_s);
    elementwise(routing_bytes * routed);
    add_mlp(model_.expert_width, tokens_ * model_.active_experts, held);
    for (int way = 0; way < 2; ++way) {
      forward(0, {Group::expert, all_to_all, value_bytes * routed});
      backward(0, {Group::expert, all_to_all, value_bytes * routed});
    }
    unit_.expert_parameters = held * mlp_block(model_, model_.expert_width, plan_.tp).parameters();
    unit_.kept_bytes += 2 * value_bytes * routed;
  }

  /// Keys and values go round the context group beside the attention, and their gradients come back beside its
  /// backward pass.
  void add_attention(const Layer& layer) {
    const double heads = ceil_div(model_.heads, plan_.tp);
    const double width = model_.key_size + model_.value_size;
    const double context = context_of(layer, plan_.sequence);
    const double scores = tokens_ * heads * context;
    const double key_bytes = value_bytes * tokens_ * plan_.cp * ceil_div(model_.key_heads, plan_.tp) * width;
    const double bytes = value_bytes * tokens_ * heads * width + key_bytes;
    double forward_s = 0;
    double backward_s = 0;
    double kept_bytes = 0;
    if (chip_.fused_attention) {
      // A fused kernel skips masked scores and stores none, so backward has five products to the forward's two.
      const double unmasked = 1 - context / plan_.sequence / 2;
      forward_s =
          operator_s(2 * scores * unmasked * width, chip_.matmul_efficiency * chip_.attention_efficiency, bytes);
      backward_s = 2.5 * forward_s;
      kept_bytes = 4 * tokens_ * heads;
    } else {
      const double products_s =
          2 * operator_s(scores * width, chip_.matmul_efficiency, value_bytes * scores + bytes / 2);
      forward_s = products_s + operator_s(0, 1, softmax_bytes * scores);
      backward_s = 2 * products_s + operator_s(0, 1, (softmax_bytes + value_bytes) * scores);
      kept_bytes = (2 * value_bytes + 1) * scores;
    }
    forward(forward_s, {Group::context, all_gather, key_bytes});
    backward(backward_s / 2, {Group::context, all_gather, key_bytes});
    backward(backward_s / 2, {Group::context, reduce_scatter, key_bytes});
    const bool again = plan_.recompute == Recompute::selective;
    if (again) unit_.backward.insert(unit_.backward.begin(), {"recompute", forward_s});
    (again ? unit_.working_bytes : unit_.kept_bytes) += kept_bytes;
  }

  /// Makes the backward pass begin by repeating the forward pass, so that only the layer's input is kept.
  void recompute_all() {
    Tasks again = unit_.forward;
    for (Task& task : again) task.name = "recompute";
    unit_.backward.insert(unit_.backward.begin(), again.begin(), again.end());
    unit_.working_bytes = unit_.kept_bytes;
    unit_.kept_bytes = value_bytes * local_elements_;
  }

  const Model& model_;
  const Plan& plan_;
  const Accelerator& chip_;
  double tokens_;           // this chip's tokens of a micro-batch
  double hidden_elements_;  // the elements of those tokens' hidden states
  double local_elements_;   // the share of those elements that this chip holds between blocks
  Unit unit_;               // the unit being built
};

}  // namespace

Work work_of(const Model& model, const Plan& plan, const Accelerator& chip) {
  UnitBuilder builder(model, plan, chip);
  Work work{.boundary_bytes = builder.boundary_bytes(),
            .tied_bytes = model.tied ? value_bytes * builder.vocabulary() * model.hidden : 0,
            .update_s = builder.memory_s(update_bytes)};
  auto layer = model.layers.begin();
  for (const std::uint32_t count : split_layers(static_cast<std::uint32_t>(model.layers.size()), plan.chunks())) {
    std::vector<Unit>& units = work.chunks.emplace_back();
    const bool is_first = work.chunks.size() == 1;
    const bool is_last = work.chunks.size() == plan.chunks();
    if (is_first) units.push_back(builder.embedding());
    for (std::uint32_t index = 0; index < count; ++index) units.push_back(builder.layer(*layer++));
    if (is_last) units.push_back(builder.output());
    if (!is_first) builder.add_boundary_gather(units.front().forward);
    if (!is_last) builder.add_boundary_gather(units.back().backward);
  }
  return work;
}

}  // namespace podsim::training
