// The bytes that a real model's step puts on a chip's link, added up from the model's shapes.
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "workloads/training/training_job.h"

namespace podsim::test {
namespace {

// Llama 3.1 8B and Mixtral 8x7B share these. Each value has 2 bytes.
constexpr double layers = 32;
constexpr double hidden = 4096;
constexpr double key_width = 8 * 128;
constexpr double tokens = 4096;
constexpr double activation_bytes = 2 * tokens * hidden;
constexpr double attention_and_norms = 2 * hidden * hidden + 2 * hidden * key_width + 2 * hidden;

// With the embedding and the output. The last norm's few weights are not sent.
constexpr double llama_bytes = 2 * (layers * (attention_and_norms + 3 * hidden * 14'336) + 2 * 128'256 * hidden);

/// Of an all-gather, a reduce-scatter or an all-to-all among that many. An all-reduce counts as two.
constexpr double share_sent(double ranks) { return (ranks - 1) / ranks; }

/// For one sequence on each replica.
void check_every_link(const std::string& keys, double expected) {
  const Rig rig("ideal-switch accumulation=1 library.algorithms=ring,all-to-all:direct " + keys);
  const Detail detail = rig.simulate().outcome.detail;
  REQUIRE(detail.link_bytes.size() == 2 * std::size_t{rig.fabric.chips()});
  for (const double bytes : detail.link_bytes) CHECK_THAT(bytes, near(expected, 1e-10));
}

TEST_CASE("tensor parallelism reduces the activations of each block, each way", "[workloads]") {
  // And those of the embedding forward, and of the output backward.
  check_every_link("model=llama-3.1-8b ranks=8 tp=8", 2 * (4 * layers + 2) * share_sent(8) * activation_bytes);
}

TEST_CASE("sequence parallelism gathers each block's input once more", "[workloads]") {
  // A block gathers and scatters forward, and backward does both and gathers its input again. The embedding scatters
  // forward and gathers backward. The output gathers forward, and backward gathers and scatters.
  check_every_link("model=llama-3.1-8b ranks=8 tp=8 sequence_parallel=true",
                   (2 * 5 * layers + 2 + 3) * share_sent(8) * activation_bytes);
}

TEST_CASE("context parallelism sends keys and values three times, and reduces the gradients", "[workloads]") {
  const double key_and_value_bytes = 2 * 2 * tokens * key_width;
  check_every_link("model=llama-3.1-8b ranks=4 cp=4",
                   share_sent(4) * (3 * layers * key_and_value_bytes + 2 * llama_bytes));
}

TEST_CASE("ZeRO 3 gathers the weights twice and scatters the gradients once", "[workloads]") {
  check_every_link("model=llama-3.1-8b ranks=4 zero=3", 3 * share_sent(4) * llama_bytes);
}

TEST_CASE("expert parallelism sends each token to its experts and back, each way", "[workloads]") {
  // A token has 2 experts. Each of the 8 is on one chip, so only the other weights' gradients are reduced.
  const double router = 8 * hidden;
  const double dense_bytes = 2 * (layers * (attention_and_norms + router) + 2 * 32'000 * hidden);
  check_every_link("model=mixtral-8x7b ranks=8 ep=8",
                   share_sent(8) * (4 * layers * 2 * activation_bytes + 2 * dense_bytes));
}

}  // namespace
}  // namespace podsim::test
