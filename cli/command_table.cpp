#include "cli/command_table.h"

#include "cli/commands.h"

namespace podsim {
namespace {

using Flags = std::vector<Flag>;

constexpr Flag format_flag{"--format", "NAME", "table (default), json or csv"};
constexpr Flag force_flag{"--force", "", "Replace the output file if it exists", FlagUse::option};
constexpr Flag threads_flag{"--threads", "N", "Default: as many as help. Never changes a result"};

constexpr Flag placement_flag{"--placement", "NAME|FILE",
                              "Which chip each rank runs on: packed (default), random or a file"};

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Flags system_flags() {
  return {{"--system", "NAME|FILE",
           "A preset (see `podsim systems`), a system file, or a graph: ns-3 link list, GraphML or JSON"},
          {"--set", "KEY=VALUE", "Override a key of the system; repeatable", FlagUse::override}};
}

Flags fabric_flags() {
  return system_flags() +
         Flags{{"--ranks", "N", "Chips taking part. Default: one scale-up domain"},
               {"--ranks-per-domain", "N", "Use only N chips of each server, rack or slice"},
               {"--shape", "AxBxC", "The sides of a torus. Default: the most cubic legal shape"},
               {"--twist", "", "Twist the torus; --twist=false,true compares both"},
               {"--pod", "FILE", "A pod file of `podsim ocs plan`, in place of a system and its size"},
               {"--slice", "NAME", "Which slice of the pod"},
               {"--fault", "SPEC",
                "link:chip0-switch0:50%, link:chip0-chip1:down, switch:spine3:down@2ms or rank:7:late=1ms; repeatable",
                FlagUse::listed}};
}

Flags engine_flags() {
  return {{"--engine", "NAME", "flow (default) or packet"},
          threads_flag,
          {"--max-events", "N", "Refuse packet runs larger than this. Default: 1e10"},
          format_flag};
}

Flags collective_flags() {
  return {
      {"--collective", "NAME", "all-reduce (default), all-to-all, all-gather, reduce-scatter, broadcast or send-recv"},
      {"--size", "SIZE", "A rank's whole buffer, as in nccl-tests. Default: 1GiB"},
      {"--algorithm", "NAME",
       "auto (default), all, ring, tree, halving-doubling, direct, hierarchical, torus, in-switch, in-switch-ring or "
       "pxn"},
      {"--protocol", "NAME", "auto (default), ll, ll128, simple, p2p or nvls, where the system has them"},
      placement_flag,
      {"--group-size", "N", "Split the ranks into groups of N, which all run at once"},
      {"--group-stride", "S", "How far apart a group's ranks are. Default: 1"}};
}

Flags outcome_flags() {
  return {{"--seed", "N", "For ECMP hashing, losses, marks and random placement. Default: 0"},
          {"--trials", "N", "Run N seeds, and report the median, 99th percentile and worst time"},
          {"--explain", "", "List the time of each phase, and the busiest links"},
          {"-o,--output", "FILE.h5", "Also write the results as HDF5"},
          {"--resume", "", "Run only the rows that an earlier run to that file left unfinished", FlagUse::option},
          {"--trace", "FILE.json", "Write a timeline of one run, which Perfetto opens", FlagUse::option},
          force_flag,
          {"--detail", "", "Store per-link and per-rank detail (default for a single row)"},
          {"--no-detail", "", "Store no detail"}};
}

Flags run_flags() {
  return fabric_flags() + collective_flags() +
         Flags{{"--skew", "S", "Uneven all-to-all: a group's k-th rank receives in proportion to 1 / k^S"},
               {"--matrix", "FILE.csv", "Uneven all-to-all: bytes from each rank (row) to each; --size rescales them"},
               {"--no-fold", "", "Simulate every chip of a torus, even where one could stand for all"}} +
         engine_flags() + outcome_flags();
}

Flags replay_flags() {
  return fabric_flags() +
         Flags{placement_flag,
               {"--size", "SIZE", "Of an MSCCL algorithm's larger buffer, as in nccl-tests. Default: 1GiB"},
               {"--algorithm", "NAME",
                "For those of a trace's collectives that it can run, or to compare with an MSCCL algorithm. Default: "
                "auto"},
               {"--protocol", "NAME", "Likewise for a trace's collectives. Default: auto"},
               {"--comm-size", "NAME",
                "What a trace's sizes count: a rank's input (default), its whole buffer, or both input and output"}} +
         engine_flags() + outcome_flags();
}

Flags train_flags() {
  return Flags{{"--model", "FILE|NAME", "A Hugging Face config.json, or a built-in model such as llama-3.1-70b"}} +
         fabric_flags() +
         Flags{{"--tp", "N", "Tensor parallelism. Default: 1, as for the next three"},
               {"--cp", "N", "Context parallelism"},
               {"--pp", "N", "Pipeline stages"},
               {"--ep", "N", "Expert parallelism, which divides the data parallelism: ranks / (tp cp pp)"},
               {"--virtual-stages", "N",
                "Chunks of each stage; 1 is plain 1F1B. Default: the shortest pipeline, up to 8"},
               {"--zero", "0..3", "Shard the optimizer's state (1), gradients too (2), weights too (3). Default: 0"},
               {"--sequence-parallel", "", "Split what lies between the tensor-parallel blocks too"},
               {"--recompute", "NAME", "none (default), selective or full"},
               {"--layout", "auto|best",
                "Choose those of the above that are not given: the ten fastest that fit, or one"},
               {"--sequence", "N", "Tokens in a sequence. Default: 4096"},
               {"--micro-batch", "N", "Sequences in a micro-batch. Default: 1, or more of a global batch if pp is 1"},
               {"--global-batch", "N", "Sequences in a step. Default: one micro-batch for each rank"},
               {"--accumulation", "N", "Micro-batches of each replica in a step, in place of --global-batch"},
               {"--tokens", "N", "The length of the whole run, such as 2T or 2e12, for its days, cost and energy"},
               placement_flag,
               threads_flag,
               format_flag} +
         outcome_flags();
}

Flags plan_flags() {
  return system_flags() +
         Flags{{"--from", "FILE", "The pod file to change, in place of a system", FlagUse::option},
               {"--slice", "NAME=SHAPE", "Add or reshape a slice, as a=4x4x8 or a=4x4x8:twist; repeatable",
                FlagUse::repeated},
               {"--release", "NAME", "Free a slice's cubes; repeatable", FlagUse::repeated},
               {"--down", "cube:N|ocs:N", "A cube or an optical switch has failed; repeatable", FlagUse::repeated},
               {"--up", "cube:N|ocs:N", "It has been repaired; repeatable", FlagUse::repeated},
               {"-o,--output", "FILE.json", "Write the pod file. It may be the one of --from"},
               force_flag,
               format_flag};
}

Flags calibrate_flags() {
  return system_flags() +
         Flags{{"--ranks", "N", "Chips that took part. Default: as the file says"},
               {"--ranks-per-domain", "N", "Chips used in each domain. Default: as the file says"},
               {"--collective", "NAME", "What ran; in a file that names several, which one to read"},
               {"--algorithm", "NAME", "The algorithm that the library was held to. Default: auto"},
               {"--summary", "", "Print only the mean errors", FlagUse::option},
               threads_flag,
               format_flag,
               {"-o,--output", "FILE.toml", "Fit the system to the measurements, and write it"},
               {"--fit", "KEY,KEY", "Fit only these. Default: the library's costs and the links' efficiencies",
                FlagUse::option},
               force_flag};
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
  podsim run --system roce --ranks 1024 --collective all-to-all --set scale_out.oversubscription=1,2,4
  podsim run --system h100 --ranks 512 --fault link:chip0-leaf0:50% --explain)",
       run_command},
      {"replay", "Simulate a table of transfers, a Chakra trace or an MSCCL algorithm", "FILE",
       "A CSV table, a trace's folder or prefix, or an algorithm's XML", replay_flags(),
       R"(A table has the columns src, dst, bytes and optionally start_s, and each line is an independent transfer.
--ranks defaults to the fewest that hold the file. A trace of rank 0 alone is repeated on every rank.

Examples:
  podsim replay configs/traffic/incast.csv --system roce --explain
  podsim replay configs/traffic/incast.csv --system roce --engine packet --set scale_out.congestion_control=none,dcqcn
  podsim replay configs/import/ring.xml --system h100 --size 1MiB..64MiB)",
       replay_command},
      {"scale", "Run over growing rank counts, with scaling efficiency", "STUDY.toml", study_help,
       run_flags() + Flags{{"--compute", "TIME", "Computation per step, not overlapped. Default: 0"}},
       R"(Efficiency is (compute + time at the smallest rank count) / (compute + time).

Examples:
  podsim scale --system h100 --ranks 8..4096 --size 1GiB --compute 100ms
  podsim scale --system tpu-v4,tpu-v7 --ranks 64..4096 --collective all-to-all --size 256MiB)",
       scale_command},
      {"train", "Simulate a training step, with its scaling efficiency, days, cost and energy", "STUDY.toml",
       study_help, train_flags(),
       R"(Over a list of --ranks, --global-batch gives strong scaling; without it the batch grows with the ranks.

Examples:
  podsim train --model llama-3.1-70b --system h100 --ranks 256..2048 --tp 8 --pp 4 --zero 1 --global-batch 1024
  podsim train --model llama-3.1-8b --system h100,tpu-v5p --ranks 64 --layout best --tokens 1e12)",
       train_command},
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
      {"calibrate", "Compare a system with measured times, or fit it to them", "FILE...",
       "Logs of nccl-tests or rccl-tests, or tables of measurements", calibrate_flags(),
       R"(A log needs --system. A table names its own systems, and --system picks one of them.

Examples:
  podsim calibrate configs/measurements/made-up.csv
  podsim calibrate configs/measurements/made-up.csv --system ideal-switch -o fitted.toml)",
       calibrate_command},
      {"ocs",
       "Carve, heal and choose the slices of a pod with optical circuit switches",
       "",
       "",
       {},
       R"(Examples:
  podsim ocs plan --system tpu-v4 --slice a=4x4x8 --slice b=8x8x8
  podsim ocs search --system tpu-v4 --ranks 1024 --collective all-to-all
  podsim ocs goodput --system tpu-v4)",
       nullptr},
      {"ocs plan", "Place, reshape, release or heal slices, moving as few circuits as it can", "", "", plan_flags(),
       R"(Examples:
  podsim ocs plan --system tpu-v4 --slice a=4x4x8 --slice b=8x8x8 -o pod.json
  podsim ocs plan --from pod.json --slice a=4x4x8:twist --down cube:5 -o next.json
  podsim run --pod next.json --slice a --collective all-to-all --size 1GiB)",
       ocs_plan_command},
      {"ocs search", "Rank every shape and twist of a chip count by simulated time", "STUDY.toml",
       "A study file, which may have a weighted [[mix]] of collectives",
       system_flags() + Flags{{"--ranks", "N", "Chips in the slice. Default: the whole pod"}} + collective_flags() +
           engine_flags(),
       R"(Examples:
  podsim ocs search --system tpu-v4 --ranks 128 --collective all-to-all --size 1GiB
  podsim ocs search configs/ocs/mix.toml)",
       ocs_search_command},
      {"ocs schedule", "Compare a job that reshapes between phases with the best fixed shape", "JOB.toml",
       "A study file with a [[phase]] table for each phase", system_flags() + engine_flags(),
       R"(Examples:
  podsim ocs schedule configs/ocs/job.toml
  podsim ocs schedule configs/ocs/job.toml --set scale_up.reconfigure_time=20ms)",
       ocs_schedule_command},
      {"ocs goodput", "The share of a pod that is usable as hosts fail, with OCS and with static wiring", "", "",
       system_flags() + Flags{{"--ranks", "N", "Chips in a slice. Default: from one cube, doubling"},
                              {"--host-availability", "P", "The chance that a host is up. Default: 0.99,0.995,0.999"},
                              format_flag},
       R"(Examples:
  podsim ocs goodput --system tpu-v4 --ranks 64..2048 --host-availability 0.99,0.999)",
       ocs_goodput_command},
  };
}

}  // namespace

std::span<const Command> commands() {
  static const std::vector<Command> all = make_commands();
  return all;
}

}  // namespace podsim
