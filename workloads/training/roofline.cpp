#include "workloads/training/roofline.h"

#include <algorithm>
#include <utility>

#include "core/arithmetic.h"
#include "library/collective_call.h"
#include "workloads/training/recomputation.h"

namespace podsim::training {
namespace {

using enum Collective;

// Bytes read and written for each element in the forward pass.
constexpr double norm_and_residual_bytes = 11;  // a norm 2 + 2; the sum 4 + 2, and a dropout mask 1
constexpr double loss_bytes = 14;               // logits widened to 32 bits 2 + 4, then their softmax 4 + 4
constexpr double routing_bytes = 8;             // sorted by expert 2 + 2, and back
constexpr double cast_bytes = 4;                // read in 16 bits, and written in 8 both by row and by column

/// Backward, an elementwise operator reads the gradient as well as its input.
constexpr double backward_bytes_ratio = 1.5;

/// Adam reads and writes a 32-bit weight and two moments, and writes the 16-bit weight. It reads the gradient too.
constexpr double update_bytes = 2 * 12 + value_bytes;

/// How the matrices of an attention block, an MLP or the experts are run.
struct BlockRun {
  double rows = 0;
  std::uint8_t first_result = 0;  // the bits of `result` that the first matrices and the last one give
  std::uint8_t last_result = 0;
  Group group = Group::tensor;  // the ranks that split the matrices
  double copies = 1;
  bool is_grouped = false;
};

/// Moves computation that runs alone to beside the expert exchanges of `tasks`, in equal shares. It stands for the
/// computation of another micro-batch, which has the same length.
void overlap_expert_exchanges(Tasks& tasks) {
  const auto is_expert_exchange = [](const Task& task) {
    return task.exchange && task.exchange->group == Group::expert;
  };
  const auto exchanges = static_cast<double>(std::ranges::count_if(tasks, is_expert_exchange));
  if (exchanges == 0) return;
  double alone_s = 0;
  for (const Task& task : tasks) alone_s += task.exchange ? 0 : task.compute_s;
  std::erase_if(tasks, [](const Task& task) { return !task.exchange; });
  for (Task& task : tasks) task.compute_s += is_expert_exchange(task) ? alone_s / exchanges : 0;
}

/// Builds the Unit of the embedding, a layer or the output.
class UnitBuilder {
 public:
  explicit UnitBuilder(const TrainingJob& job)
      : model_(job.model),
        plan_(job.plan),
        framework_(job.framework),
        operators_(job.chip, job.framework),
        overlaps_tensor_(job.chip.tensor_overlap && plan_.sequence_parallel),
        tokens_(static_cast<double>(plan_.micro_batch) * plan_.sequence / plan_.cp),
        hidden_elements_(tokens_ * model_.hidden),
        local_elements_(hidden_elements_ / (plan_.sequence_parallel ? plan_.tp : 1)),
        matmul_bytes_(plan_.fp8 ? 1 : value_bytes) {}

  double boundary_bytes() const { return value_bytes * hidden_elements_ / plan_.tp; }
  double vocabulary() const { return ceil_div(model_.vocabulary, plan_.tp); }
  double update_s() const { return operators_.memory_s(update_bytes + framework_.gradient_bytes); }

  Unit embedding() {
    unit_ = {.dense_parameters = vocabulary() * model_.hidden};
    elementwise(2 * value_bytes * hidden_elements_);
    forward(0, Exchange{Group::tensor, reduction(), value_bytes * hidden_elements_});
    if (plan_.sequence_parallel) backward(0, Exchange{Group::tensor, all_gather, value_bytes * hidden_elements_});
    return finish_without_recomputation();
  }

  Unit output() {
    const double logits = tokens_ * vocabulary();
    unit_ = {.dense_parameters = model_.tied && plan_.pp == 1 ? 0 : vocabulary() * model_.hidden,
             .kept_bytes = 2 * value_bytes * local_elements_,
             .working_bytes = value_bytes * logits,
             .spare_working_bytes = (framework_.logit_bytes - value_bytes) * logits};
    enter_block(operators_.matmul({tokens_, {static_cast<double>(model_.hidden), vocabulary()}}), {tokens_});
    elementwise(loss_bytes * logits);
    return finish_without_recomputation();
  }

  Unit layer(const Layer& layer) {
    unit_ = {.dense_parameters = dense_parameters(model_, layer, plan_.tp), .weight_bytes = matmul_bytes_};
    record_.input_bytes = value_bytes * local_elements_;
    record_.needs_last_result = layer.has_experts;
    add_norm();
    const Block attention = attention_block(model_, plan_.tp);
    add_block(attention, {tokens_, result::qkv, result::out});
    store(value_bytes * tokens_ * attention.last.inputs, result::context);
    add_attention(layer);
    add_norm();
    if (const double width = dense_width(model_, layer); width > 0)
      add_mlp(mlp_block(model_, width, plan_.tp), {tokens_, result::mlp_in, result::mlp_out});
    if (layer.has_experts) {
      add_experts();
      wait_for_host();
    }
    apply_recomputation(std::exchange(record_, {}), plan_, framework_, unit_);
    if (plan_.expert_overlap) {
      overlap_expert_exchanges(unit_.forward);
      overlap_expert_exchanges(unit_.backward);
    }
    return unit_;
  }

  /// A chip sends the next stage only its share of a tensor that its whole group holds, and the receivers gather it.
  void add_boundary_gather(Tasks& tasks) const {
    if (!plan_.sequence_parallel && plan_.tp > 1)
      tasks.push_back({"", 0, Exchange{Group::tensor, all_gather, value_bytes * hidden_elements_}});
  }

 private:
  Unit finish_without_recomputation() {
    for (const LayerRecord::ForwardTask& forward : std::exchange(record_, {}).forward)
      unit_.forward.push_back(forward.task);
    return unit_;
  }

  /// These append a task. An exchange runs beside the computation, and is dropped if its group has one rank.
  void forward(double seconds, std::uint8_t result = 0) {
    if (seconds > 0) record_.forward.push_back({{"forward", seconds}, result});
  }
  void forward(double seconds, const Exchange& exchange, std::uint8_t result = 0) {
    if (size_of(exchange.group, plan_) == 1) {
      forward(seconds, result);
    } else {
      record_.forward.push_back({{"forward", seconds, exchange}, result});
    }
  }
  void backward(double seconds) {
    if (seconds > 0) unit_.backward.push_back({"backward", seconds});
  }
  void backward(double seconds, const Exchange& exchange) {
    if (size_of(exchange.group, plan_) == 1) {
      backward(seconds);
    } else {
      unit_.backward.push_back({"backward", seconds, exchange});
    }
  }

  void store(double bytes, std::uint8_t result = 0) { record_.activations.push_back({bytes, result}); }

  void elementwise(double bytes) {
    forward(operators_.elementwise_s(bytes));
    backward(operators_.elementwise_s(backward_bytes_ratio * bytes));
  }

  /// A block keeps the input and the output of its norm. Only models of GPT's age, whose MLPs are ungated, have
  /// dropout.
  void add_norm() {
    elementwise(norm_and_residual_bytes * local_elements_);
    store((value_bytes + (model_.gated ? 0 : 1)) * local_elements_);
    record_.elementwise_bytes += matmul_bytes_ * local_elements_;
  }

  Collective reduction() const { return plan_.sequence_parallel ? reduce_scatter : all_reduce; }

  /// Returns how much of a matmul's time runs beside the exchange that feeds or drains it.
  double overlapped(double seconds) const { return overlaps_tensor_ ? seconds : 0; }

  /// Adds the first matmuls of a block, and their tensor collectives. Nothing waits for the weights' gradient, so the
  /// input's gradient is reduced beside it.
  void enter_block(const MatmulTimes& times, const BlockRun& run) {
    const double bytes = value_bytes * run.rows * model_.hidden;
    forward(times.forward_s - overlapped(times.forward_s), run.first_result);
    if (plan_.sequence_parallel) {
      if (framework_.holds_gathered_inputs && plan_.recompute != Recompute::full && size_of(run.group, plan_) > 1)
        unit_.spare_kept_bytes += bytes;
      forward(overlapped(times.forward_s), {run.group, all_gather, bytes}, run.first_result);
      backward(times.input_gradient_s, {run.group, all_gather, bytes});  // the input again, as only a share was kept
    } else {
      backward(times.input_gradient_s);
    }
    backward(times.weight_gradient_s, Exchange{run.group, reduction(), bytes});
  }

  /// Adds the last matmul of a block, and the tensor collectives on its output.
  void leave_block(const MatmulTimes& times, const BlockRun& run) {
    const double bytes = value_bytes * run.rows * model_.hidden;
    forward(times.forward_s - overlapped(times.forward_s), run.last_result);
    forward(overlapped(times.forward_s), Exchange{run.group, reduction(), bytes}, run.last_result);
    backward(times.input_gradient_s + times.weight_gradient_s - overlapped(times.input_gradient_s));
    if (plan_.sequence_parallel) backward(overlapped(times.input_gradient_s), Exchange{run.group, all_gather, bytes});
    const double share = plan_.sequence_parallel || run.is_grouped ? size_of(run.group, plan_) : 1;
    record_.activations.push_back({bytes / share, run.last_result, false});
  }

  /// In FP8, the input is cast forward and the output's gradient backward.
  MatmulTimes add_matmul(const Weights& weights, const BlockRun& run) {
    if (plan_.fp8) {
      forward(operators_.elementwise_s(cast_bytes * run.rows * weights.inputs));
      backward(operators_.elementwise_s(cast_bytes * run.rows * weights.outputs));
    }
    return operators_.matmul({run.rows, weights, run.copies, plan_.fp8, run.is_grouped});
  }

  void add_block(const Block& block, const BlockRun& run) {
    MatmulTimes first;
    for (const Weights& weights : block.first) {
      const MatmulTimes times = add_matmul(weights, run);
      first.forward_s += times.forward_s;
      first.input_gradient_s += times.input_gradient_s;
      first.weight_gradient_s += times.weight_gradient_s;
      store(value_bytes * run.rows * weights.outputs, run.first_result);
    }
    enter_block(first, run);
    leave_block(add_matmul(block.last, run), run);
  }

  void add_mlp(const Block& block, const BlockRun& run) {
    add_block(block, run);
    elementwise(value_bytes * run.rows * (block.first[0].outputs + block.last.inputs));
    record_.elementwise_bytes += matmul_bytes_ * run.rows * block.last.inputs;
  }

  /// Returns the exchange that takes each rank's `tokens` to their experts, or brings the results back.
  Exchange expert_exchange(Collective way, double tokens) const {
    const double bytes = token_bytes(model_.hidden, plan_.fp8 && way == dispatch);
    if (plan_.dispatch.empty()) return {Group::expert, all_to_all, bytes * tokens * model_.active_experts};
    return {Group::expert, way, bytes, tokens};
  }

  /// Adds the router, the routed experts and the exchanges to and from them. Tokens spread evenly over the experts.
  void add_experts() {
    const std::uint32_t expert_tp = plan_.expert_tensor_ranks();
    const double held = ceil_div(model_.experts, plan_.ep);
    const double own_tokens = tokens_ / plan_.tp;
    const double routed = own_tokens * model_.active_experts * model_.hidden;
    const MatmulTimes router = operators_.matmul(
        {local_elements_ / model_.hidden, {static_cast<double>(model_.hidden), static_cast<double>(model_.experts)}});
    forward(router.forward_s);
    backward(router.input_gradient_s + router.weight_gradient_s);
    // An all-to-all delivers tokens by sender, so a rank with several experts sorts them once more.
    const double sorts = plan_.dispatch.empty() && plan_.ep > 1 && held > 1 ? 2 : 1;
    elementwise(framework_.routing_traffic * sorts * routing_bytes * routed);
    const Block block = mlp_block(model_, model_.expert_width, expert_tp);
    add_mlp(block, {own_tokens * model_.active_experts * expert_tp, result::mlp_in, result::mlp_out,
                    expert_tp == plan_.tp ? Group::tensor : Group::expert_tensor, held, true});
    for (const Collective way : {dispatch, combine}) {
      forward(0, expert_exchange(way, own_tokens), way == combine ? result::mlp_out : 0);
      backward(0, expert_exchange(way, own_tokens));
    }
    if (!plan_.sequence_parallel && expert_tp != plan_.tp) {
      // Each rank of a tensor group has routed only its share of the tokens, and the next block needs them all.
      const Exchange gather{Group::tensor, all_gather, value_bytes * hidden_elements_};
      forward(0, gather);
      backward(0, gather);
    }
    unit_.expert_parameters = held * block.parameters();
    store(matmul_bytes_ * routed);
  }

  /// Lengthens each pass of the layer to the time that the host needs to route its tokens and launch its kernels.
  void wait_for_host() {
    double forward_s = 0;
    double backward_s = 0;
    for (const LayerRecord::ForwardTask& recorded : record_.forward) forward_s += recorded.task.compute_s;
    for (const Task& task : unit_.backward) backward_s += task.compute_s;
    forward(operators_.host_s() - forward_s);
    backward(operators_.host_s() - backward_s);
  }

  /// Keys and values go round the context group beside the attention, and their gradients come back beside its
  /// backward pass.
  void add_attention(const Layer& layer) {
    const double queries = tokens_ * ceil_div(model_.heads, plan_.tp);
    const double width = model_.key_size + model_.value_size;
    const double key_bytes = value_bytes * tokens_ * plan_.cp * ceil_div(model_.key_heads, plan_.tp) * width;
    const AttentionCosts core =
        operators_.attention({queries, context_of(layer, plan_.sequence), static_cast<double>(plan_.sequence), width,
                              value_bytes * queries * width + key_bytes});
    forward(core.forward_s, Exchange{Group::context, all_gather, key_bytes}, result::context);
    backward(core.backward_s / 2, Exchange{Group::context, all_gather, key_bytes});
    backward(core.backward_s / 2, Exchange{Group::context, reduce_scatter, key_bytes});
    record_.score_bytes = core.kept_bytes;
  }

  const Model& model_;
  const Plan& plan_;
  const Framework& framework_;
  Operators operators_;
  bool overlaps_tensor_;
  double tokens_;           // this chip's tokens of a micro-batch
  double hidden_elements_;  // the elements of those tokens' hidden states
  double local_elements_;   // the share of those elements that this chip holds between blocks
  double matmul_bytes_;     // of one element of a layer's weights, or of a matmul's stored input
  Unit unit_;               // the unit being built, without its forward tasks
  LayerRecord record_;      // its forward tasks and activations
};

}  // namespace

Work TrainingJob::work() const {
  UnitBuilder builder(*this);
  Work work{.boundary_bytes = builder.boundary_bytes(),
            .tied_bytes = model.tied ? framework.gradient_bytes * builder.vocabulary() * model.hidden : 0,
            .update_s = builder.update_s(),
            .framework = framework};
  auto layer = model.layers.begin();
  Unit latest;  // of the layer before, which most layers equal
  for (const std::uint32_t count : split_layers(static_cast<std::uint32_t>(model.layers.size()), plan.chunks())) {
    std::vector<Unit>& units = work.chunks.emplace_back();
    const bool is_first = work.chunks.size() == 1;
    const bool is_last = work.chunks.size() == plan.chunks();
    if (is_first) units.push_back(builder.embedding());
    for (std::uint32_t index = 0; index < count; ++index, ++layer) {
      if (layer == model.layers.begin() || *layer != *std::prev(layer)) latest = builder.layer(*layer);
      units.push_back(latest);
    }
    if (is_last) units.push_back(builder.output());
    if (!is_first) builder.add_boundary_gather(units.front().forward);
    if (!is_last) builder.add_boundary_gather(units.back().backward);
  }
  return work;
}

}  // namespace podsim::training
