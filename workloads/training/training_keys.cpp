#include "workloads/training/training_keys.h"

#include <array>

#include "settings/presets.h"

namespace podsim::training {

namespace {

Names frameworks() { return names_of(framework_profiles()); }

}  // namespace

std::span<const Key> training_keys() {
  using enum ValueType;
  // clang-format off
  static constexpr std::array keys{
    Key{.name = "model", .arity = Arity::single,
        .value_name = "FILE|NAME", .help = "A Hugging Face config.json, or a built-in model such as llama-3.1-70b"},
    Key{.name = "framework", .type = choice, .choices = "none", .registered_choices = frameworks,
        .value_name = "NAME", .help = "The training software, by default the system's usual one"},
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
        .value_name = "N", .help = "Expert parallelism, which times --expert-tp divides ranks / pp"},
    Key{.name = "expert_tp", .type = count, .least = "1", .most = "65536", .chosen_with = "layout",
        .value_name = "N", .help = "Tensor parallelism inside experts. Default: --tp"},
    Key{.name = "virtual_stages", .type = count, .least = "1", .most = "4096", .chosen_with = "layout",
        .value_name = "N", .help = "Chunks of each stage; 1 is plain 1F1B. Default: the shortest pipeline, up to 8"},
    Key{.name = "zero", .type = count, .fallback = "0", .least = "0", .most = "3", .chosen_with = "layout",
        .value_name = "0..3", .help = "Shard the optimizer's state (1), gradients too (2), weights too (3)"},
    Key{.name = "shard_size", .type = count, .least = "1", .most = "2097152", .chosen_with = "layout",
        .value_name = "N", .help = "The replicas over which ZeRO shards. Default: all, or with xla those of a slice"},
    Key{.name = "sequence_parallel", .type = flag, .fallback = "false", .chosen_with = "layout",
        .help = "Split what lies between the tensor-parallel blocks too"},
    Key{.name = "recompute", .type = choice, .fallback = "none", .choices = "none selective full",
        .chosen_with = "layout",
        .value_name = "NAME", .help = "What the backward pass computes again"},
    Key{.name = "axis_order", .commas_separate = true, .chosen_with = "layout",
        .value_name = "xyz", .help = "The order in which ranks fill a torus's axes. Default: x first"},
    Key{.name = "keep", .commas_separate = true,
        .value_name = "A+B", .help = "What --recompute full keeps, of qkv+context+out+mlp-in+mlp-out"},
    Key{.name = "dispatch", .type = choice, .fallback = "all-to-all", .choices = "all-to-all direct per-rank per-domain",
        .value_name = "NAME", .help = "How tokens reach their experts"},
    Key{.name = "expert_overlap", .type = flag, .fallback = "false",
        .help = "Run dispatch and combine beside another micro-batch's computation"},
    Key{.name = "layout", .type = choice, .arity = Arity::single, .choices = "auto best",
        .value_name = "auto|best",
        .help = "Choose those of --tp to --axis-order and --shape not given: the ten fastest that fit, or one"},
    Key{.name = "tokens", .type = number, .least = "1", .most = "1e21", .takes_prefix = true,
        .value_name = "N", .help = "The length of the whole run, such as 2T or 2e12, for its days, cost and energy"},
    Key{.name = "measured_step", .commas_separate = true,
        .value_name = "RANKS:TIME", .help = "Scale the chip's speed so that that many ranks take that time: 64:12.3s"},
    Key{.name = "speed_factor", .type = number, .least = "1e-30", .most = "1e30"},  // what measured_step gave a stored row
    Key{.name = "chip_mtbf", .type = duration, .least = "1 s", .most = "1e9 h",
        .value_name = "TIME", .help = "The mean time between one chip's failures, such as 50000h, for the goodput"},
    Key{.name = "checkpoint_time", .type = duration, .least = "0 s", .most = "100 d",
        .value_name = "TIME", .help = "How long a checkpoint stops the job. Default: 1min"},
    Key{.name = "restart_time", .type = duration, .least = "0 s", .most = "100 d",
        .value_name = "TIME", .help = "From a failure until the job runs again. Default: 10min"},
  };
  // clang-format on
  return keys;
}

}  // namespace podsim::training
