// What both engines take and give.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/progress.h"

namespace podsim {

struct EngineOptions {
  std::uint64_t seed = 0;
  int threads = 1;  // never changes a result
  bool detail = false;
  Progress progress;
};

struct Detail {
  std::vector<double> link_bytes;  // payload
  std::vector<double> link_busy_s;
  std::vector<double> finish_s;  // by chip
};

inline constexpr const char* latency_bottleneck = "latency";
inline constexpr const char* send_rate_bottleneck = "send-rate";

struct Outcome {
  double time_s = 0;
  std::string bottleneck;  // a kind of link, "latency", "send-rate" or "credits"; empty if nothing was sent
  bool approximate = false;
  std::uint64_t events = 0;
  double packet_hops = 0;  // made by the packet engine; that it would make, from the flow engine
  std::uint64_t max_queue_bytes = 0;
  Detail detail;  // empty unless asked for
};

}  // namespace podsim
