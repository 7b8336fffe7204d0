#include "cli/command_table.h"

#include "cli/commands.h"

namespace podsim {
namespace {

using Flags = std::vector<Flag>;

constexpr Flag format_flag{"--format", "NAME", "table (default), json or csv"};
constexpr Flag force_flag{"--force", "", "Replace the output file if it exists", FlagUse::option};
constexpr Flag threads_flag{"--threads", "N", "Default: as many as help. Never changes a result"};

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Flags fabric_flags() {
  return {{"--system", "NAME|FILE", "A preset (see `podsim systems`) or a system file"},
          {"--ranks", "N", "Chips taking part. Default: one scale-up domain"},
          {"--shape", "AxBxC", "The sides of a torus. Default: the most cubic legal shape"},
          {"--twist", "", "Twist the torus; --twist=false,true compares both"},
          {"--set", "KEY=VALUE", "Override a key of the system; repeatable", FlagUse::override}};
}

Flags run_flags() {
  return fabric_flags() + Flags{{"--collective", "NAME", "all-reduce (default) or all-to-all"},
                                {"--size", "SIZE", "A rank's whole buffer, as in nccl-tests. Default: 1GiB"},
                                {"--algorithm", "NAME", "auto (default), ring, torus, hierarchical or direct"},
                                {"--engine", "NAME", "flow (default) or packet"},
                                threads_flag,
                                {"--seed", "N", "For ECMP hashing. Default: 0"},
                                {"--no-fold", "", "Simulate every chip of a torus, even where one could stand for all"},
                                {"--max-events", "N", "Refuse packet runs larger than this. Default: 1e10"},
                                format_flag,
                                {"-o,--output", "FILE.h5", "Also write the results as HDF5"},
                                force_flag,
                                {"--detail", "", "Store per-link and per-rank detail (default for a single row)"},
                                {"--no-detail", "", "Store no detail"}};
}

std::vector<Command> make_commands() {
  constexpr std::string_view study_help = "A study file, whose keys are these flags' names. Flags override it";
  return {
      {"run", "Simulate a collective at every combination of the listed values", "STUDY.toml", study_help, run_flags(),
       R"(A value may be a list (8,72,144), and a count or size a doubling range (1KiB..8GiB).
GB is 1e9 bytes, GiB is 2^30 and Gb is bits; 8K, 8M and 8G are binary. Rates and times need a unit.

Examples:
  podsim run --system gb200-nvl72 --collective all-reduce --size 1MiB..1GiB
  podsim run --system tpu-v4 --shape 4x4x8 --twist --collective all-to-all --size 64MiB --engine packet
  podsim run --system roce --ranks 1024 --collective all-to-all --set scale_out.oversubscription=1,2,4)",
       run_command},
      {"scale", "Run over growing rank counts, with scaling efficiency", "STUDY.toml", study_help,
       run_flags() + Flags{{"--compute", "TIME", "Computation per step, not overlapped. Default: 0"}},
       R"(Efficiency is (compute + time at the smallest rank count) / (compute + time).

Examples:
  podsim scale --system h100 --ranks 8..4096 --size 1GiB --compute 100ms
  podsim scale --system tpu-v4,tpu-v7 --ranks 64..4096 --collective all-to-all --size 256MiB)",
       scale_command},
      {"topology", "Count a fabric's chips, switches and links, and find its diameter and bisection", "", "",
       fabric_flags() + Flags{threads_flag,
                              format_flag,
                              {"--export", "FILE", "Write the graph as .graphml, .dot or .json", FlagUse::option},
                              force_flag},
       R"(Examples:
  podsim topology --system h100 --ranks 1024..16384
  podsim topology --system tpu-v4 --shape 4x4x8 --twist --export slice.graphml)",
       topology_command},
      {"systems",
       "List the presets, or print one as TOML that --system accepts",
       "NAME",
       "The preset to print",
       {format_flag},
       R"(Examples:
  podsim systems
  podsim systems h100 > mine.toml)",
       systems_command},
      {"show",
       "Print stored results",
       "FILE.h5",
       "A file written with -o",
       {format_flag, {"--scenario", "ROW", "Print that row's input (from 0) as a study file", FlagUse::option}},
       R"(Examples:
  podsim show results.h5 --format csv
  podsim show results.h5 --scenario 0 > again.toml)",
       show_command},
  };
}

}  // namespace

std::span<const Command> commands() {
  static const std::vector<Command> all = make_commands();
  return all;
}

}  // namespace podsim
