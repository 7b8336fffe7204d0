#include "workloads/training/training_keys.h"

#include <array>

namespace podsim::training {

std::span<const Key> training_keys() {
  using enum ValueType;
  // clang-format off
  static constexpr std::array keys{
    Key{.name = "model", .arity = Arity::single,
        .value_name = "FILE|NAME", .help = "A Hugging Face config.json, or a built-in model such as llama-3.1-70b"},
    Key{.name = "sequence", .type = count, .fallback = "4096", .least = "1", .most = "16777216",
        .value_name = "N", .help = "Tokens in a sequence"},
    Key{.name = "global_batch", .type = count, .least = "1", .most = "1e12",
        .value_name = "N", .help = "Sequences in a step. Default: one micro-batch for each rank"},
    Key{.name = "accumulation", .type = count, .least = "1", .most = "1e7",
        .value_name = "N", .help = "Micro-batches of each replica in a step, in place of --global-batch"},
    Key{.name = "micro_batch", .type = count, .fallback = "1", .least = "1", .most = "65536", .chosen_with = "model",
        .value_name = "N", .help = "Sequences in a micro-batch. Default: 1, or more of a global batch if pp is 1"},
    Key{.name = "tp", .type = count, .fallback = "1", .least = "1", .most = "65536", .chosen_with = "layout",
        .value_name = "N", .help = "Tensor parallelism"},
    Key{.name = "cp", .type = count, .fallback = "1", .least = "1", .most = "65536", .chosen_with = "layout",
        .value_name = "N", .help = "Context parallelism"},
    Key{.name = "pp", .type = count, .fallback = "1", .least = "1", .most = "4096", .chosen_with = "layout",
        .value_name = "N", .help = "Pipeline stages"},
    Key{.name = "ep", .type = count, .fallback = "1", .least = "1", .most = "65536", .chosen_with = "layout",
        .value_name = "N", .help = "Expert parallelism, which divides the data parallelism: ranks / (tp cp pp)"},
    Key{.name = "virtual_stages", .type = count, .least = "1", .most = "4096", .chosen_with = "layout",
        .value_name = "N", .help = "Chunks of each stage; 1 is plain 1F1B. Default: the shortest pipeline, up to 8"},
    Key{.name = "zero", .type = count, .fallback = "0", .least = "0", .most = "3", .chosen_with = "layout",
        .value_name = "0..3", .help = "Shard the optimizer's state (1), gradients too (2), weights too (3)"},
    Key{.name = "sequence_parallel", .type = flag, .fallback = "false", .chosen_with = "layout",
        .help = "Split what lies between the tensor-parallel blocks too"},
    Key{.name = "recompute", .type = choice, .fallback = "none", .choices = "none selective full",
        .chosen_with = "layout",
        .value_name = "NAME", .help = "What the backward pass computes again"},
    Key{.name = "layout", .type = choice, .arity = Arity::single, .choices = "auto best",
        .value_name = "auto|best",
        .help = "Choose those of --tp to --recompute that are not given: the ten fastest that fit, or one"},
    Key{.name = "tokens", .type = number, .least = "1", .most = "1e21", .takes_prefix = true,
        .value_name = "N", .help = "The length of the whole run, such as 2T or 2e12, for its days, cost and energy"},
  };
  // clang-format on
  return keys;
}

}  // namespace podsim::training
