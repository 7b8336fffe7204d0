// What a training framework adds to a step: how it reduces gradients, how good its kernels are, and what overlap costs.
// The profiles are in configs/frameworks, and docs/training.md describes their keys.
#pragma once

#include <string_view>

#include "settings/point.h"

namespace podsim::training {

/// The defaults describe an ideal framework, which the textbook presets have.
struct Framework {
  double gradient_bytes = 2;                 // of one gradient, as it is stored and reduced
  double bucket_parameters = 0;              // the least that one collective of ZeRO 0 or 1 carries
  double bucket_parameters_per_replica = 0;  // the same, for each rank of the group
  bool shards_in_slice = false;              // on tori, ZeRO by default shards only within a domain
  bool replica_overlap = true;               // groups all-reduce their shards beside the backward pass, not after it
  double overlap_cost = 0;                   // the share of its speed that computation loses beside a collective
  double matmul_efficiency = 1;              // this and the next multiply the chip's own
  double attention_efficiency = 1;
  double expert_efficiency = 1;        // the rate of the experts' grouped matmuls, as a share of a dense one's
  double elementwise_traffic = 1;      // the bytes that elementwise operators move, as a multiple of the least
  double attention_block = 0;          // fused attention computes whole blocks of this many keys, masked or not
  double expert_host_s = 0;            // the host's time for one pass through a layer with experts, beside the chip's
  bool prunes_recomputation = false;   // a dense layer's last matmul is not run again, as nothing needs its result
  bool selects_operators = false;      // selective recomputation keeps attention's core and every second matmul
  double logit_bytes = 4;              // held for each logit at the peak of the loss
  double memory_reserve = 0;           // what the allocator holds beyond the tensors, as a share of the activations
  bool holds_gathered_inputs = false;  // with sequence parallelism, blocks keep their whole inputs if memory allows
  double routing_traffic = 1;  // the same as elementwise_traffic, and on top of it, for sorting tokens by expert
};

/// Returns the value of `framework`, or else the system's usual one.
std::string_view framework_name(const Point& point);

/// Returns the settings of the point's profile, which are none for the ideal framework.
const Settings& framework_profile(const Point& point);

/// A key of [training] that the point sets overrides the profile.
Framework read_framework(const Point& point);

}  // namespace podsim::training
