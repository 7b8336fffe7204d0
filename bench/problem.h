// What a driver reads and prints. peers.py writes the input, as numbers separated by white space:
//
//   hosts nodes cables flows rounds
//   first second bytes_per_s latency_s    for each full-duplex cable; nodes below `hosts` are hosts
//   from to bytes hops link...            for each flow; link 2c is cable c from first to second, and 2c + 1 is back
//
// Every flow is sent once a round, and a host starts a round when its flows of the last, in and out, have ended.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

struct Cable {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  double bytes_per_s = 0;
  double latency_s = 0;
};

struct Flow {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint64_t bytes = 0;
  std::vector<std::uint32_t> links;
};

struct Problem {
  std::uint32_t hosts = 0;
  std::uint32_t nodes = 0;
  std::uint32_t rounds = 0;
  std::vector<Cable> cables;
  std::vector<Flow> flows;
};

struct Answer {
  double run_s = 0;
  std::uint64_t packet_hops = 0;
  std::vector<double> finish_s;  // by flow; 0 if it never ended
};

inline Problem read_problem(const std::string& path) {
  std::ifstream file(path);
  const auto count = [&file] {
    std::size_t value = 0;
    file >> value;
    return value;
  };
  Problem problem;
  file >> problem.hosts >> problem.nodes;
  problem.cables.resize(count());
  problem.flows.resize(count());
  file >> problem.rounds;
  for (Cable& cable : problem.cables) file >> cable.first >> cable.second >> cable.bytes_per_s >> cable.latency_s;
  for (Flow& flow : problem.flows) {
    file >> flow.from >> flow.to >> flow.bytes;
    flow.links.resize(count());
    for (std::uint32_t& link : flow.links) file >> link;
  }
  if (!file) throw std::runtime_error("cannot read a problem from " + path);
  return problem;
}

template <typename Action>
double seconds_taken(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline void print_json(const Answer& answer) {
  std::printf(R"({"run_s": %.9f, "packet_hops": %s, "finish_s": [)", answer.run_s,
              std::to_string(answer.packet_hops).c_str());
  for (std::size_t flow = 0; flow < answer.finish_s.size(); ++flow) {
    std::printf("%s%.17g", flow == 0 ? "" : ", ", answer.finish_s[flow]);
  }
  std::puts("]}");
}

}  // namespace bench
