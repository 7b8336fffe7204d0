#include "settings/framework_keys.h"

#include <array>

namespace podsim {

std::span<const Key> framework_keys() {
  using enum ValueType;
  // clang-format off
  static constexpr std::array keys{
    Key{.name = "training.gradient_bytes", .type = count, .least = "1", .most = "8"},
    Key{.name = "training.bucket_parameters", .type = number, .least = "0", .most = "1e15",
        .takes_prefix = true},
    Key{.name = "training.bucket_parameters_per_replica", .type = number, .least = "0", .most = "1e15",
        .takes_prefix = true},
    Key{.name = "training.shards_in_slice", .type = flag},
    Key{.name = "training.replica_overlap", .type = flag},
    Key{.name = "training.overlap_cost", .type = number, .least = "0", .most = "1"},
    Key{.name = "training.matmul_efficiency", .type = number, .least = "0.01", .most = "1"},
    Key{.name = "training.attention_efficiency", .type = number, .least = "0.01", .most = "1"},
    Key{.name = "training.expert_efficiency", .type = number, .least = "0.01", .most = "1"},
    Key{.name = "training.elementwise_traffic", .type = number, .least = "0.01", .most = "100"},
    Key{.name = "training.routing_traffic", .type = number, .least = "0.01", .most = "100"},
    Key{.name = "training.holds_gathered_inputs", .type = flag},
    Key{.name = "training.attention_block", .type = count, .least = "0", .most = "65536"},
    Key{.name = "training.expert_host_time", .type = time, .least = "0 s", .most = "1 s"},
    Key{.name = "training.prunes_recomputation", .type = flag},
    Key{.name = "training.selective", .type = choice, .choices = "attention operators"},
    Key{.name = "training.logit_bytes", .type = number, .least = "4", .most = "100"},
    Key{.name = "training.memory_reserve", .type = number, .least = "0", .most = "1"},
  };
  // clang-format on
  return keys;
}

}  // namespace podsim
