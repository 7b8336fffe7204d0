#include "cli/command_table.h"

#include "cli/commands.h"
#include "cli/engineer_commands.h"

namespace podsim {
namespace {

Flags force_flag() { return {{"--force", "", "Replace the output file if it exists"}}; }

Flags system_flags() {
  return key_flags({"system", "network"}) +
         Flags{{"--set", "KEY=VALUE", "Override a key of the system; repeatable", FlagUse::override}};
}

Flags fabric_flags() {
  return system_flags() + key_flags({"ranks", "ranks_per_domain", "shape", "twist", "pod", "slice", "faults"});
}

Flags cluster_flags() { return key_flags({"slurm_topology", "nodes", "chips_per_node", "fabric_chips"}); }

Flags engine_flags() { return key_flags({"engine", "fast_forward", "threads", "max_events", "format"}); }

Flags collective_flags() {
  return key_flags({"collective", "size", "algorithm", "protocol", "placement", "group_size", "group_stride"});
}

Flags outcome_flags() {
  return key_flags({"seed", "trials", "cheapest_within", "explain", "output"}) +
         Flags{{"--resume", "", "Run only the rows that an earlier run to that file left unfinished"},
               {"--trace", "FILE.json", "Write a timeline of one run, which Perfetto opens"}} +
         force_flag() + key_flags({"detail", "no_detail"});
}

Flags run_flags() {
  return fabric_flags() + cluster_flags() + collective_flags() + key_flags({"skew", "matrix"}) + workload_flags("run") +
         Flags{key_flag("precision", "Of their values: bf16 (default) or fp8"),
               key_flag("model",
                        "A config.json or a built-in model, for those of --experts to --hidden that are not given")} +
         key_flags({"no_fold"}) + engine_flags() + outcome_flags();
}

Flags replay_flags() {
  return fabric_flags() + cluster_flags() + key_flags({"placement"}) +
         Flags{key_flag("size", "Of an MSCCL algorithm's larger buffer, as in nccl-tests. Default: 1GiB"),
               key_flag("algorithm",
                        "For those of a trace's collectives that it can run, or to compare with an MSCCL algorithm. "
                        "Default: auto"),
               key_flag("protocol", "Likewise for a trace's collectives. Default: auto")} +
         workload_flags("replay") + engine_flags() + outcome_flags();
}

Flags train_flags() {
  return workload_flags("train") + key_flags({"precision"}) + fabric_flags() + cluster_flags() +
         Flags{key_flag("algorithm", "Whether collectives are the library's, or made for the fabric. Default: auto",
                        "auto|optimal")} +
         key_flags({"placement", "threads", "format"}) + outcome_flags();
}

Flags plan_flags() {
  return system_flags() +
         Flags{{"--from", "FILE", "The pod file to change, in place of a system"},
               {"--slice", "NAME=SHAPE", "Add or reshape a slice, as a=4x4x8 or a=4x4x8:twist; repeatable",
                FlagUse::repeated},
               {"--release", "NAME", "Free a slice's cubes; repeatable", FlagUse::repeated},
               {"--down", "cube:N|ocs:N", "A cube or an optical switch has failed; repeatable", FlagUse::repeated},
               {"--up", "cube:N|ocs:N", "It has been repaired; repeatable", FlagUse::repeated},
               key_flag("output", "Write the pod file. It may be the one of --from", "FILE.json")} +
         force_flag() + key_flags({"format"});
}

Flags operate_flags() {
  return system_flags() + key_flags({"jobs"}) +
         Flags{key_flag("ranks", "In place of a log, keep the queue full of endless jobs of N chips")} +
         key_flags({"days", "host_mtbf", "repair_time"}) +
         Flags{key_flag("restart_time", "How long an interrupted job holds its slice before it runs again. Default: 0"),
               key_flag("seed", "For the failures. Default: 0"),
               key_flag("output", "Also write the rows and their history as HDF5")} +
         force_flag() + key_flags({"no_detail", "format"});
}

Flags engineer_flags() {
  return system_flags() + key_flags({"ranks", "ranks_per_domain", "shape", "twist"}) + collective_flags() +
         key_flags({"skew", "matrix"}) + workload_flags("run") + workload_flags("replay") + workload_flags("train") +
         key_flags({"precision", "seed"}) + engine_flags() +
         Flags{{"--from", "FILE.json", "The circuits that are set now, of which few should move"},
               key_flag("output", "Write the engineered circuits. It may be the file of --from", "FILE.json")} +
         force_flag();
}

Flags calibrate_flags() {
  return system_flags() +
         Flags{key_flag("ranks", "Chips that took part. Default: as the file says"),
               key_flag("ranks_per_domain", "Chips used in each domain. Default: as the file says"),
               key_flag("collective", "What ran; in a file that names several, which one to read"),
               key_flag("algorithm", "The algorithm that the library was held to. Default: auto"),
               {"--summary", "", "Print only the mean errors"}} +
         key_flags({"threads", "format"}) +
         Flags{key_flag("output", "Fit the system to the measurements, and write it", "FILE.toml"),
               {"--fit", "KEY,KEY", "Fit only these. Default: the library's costs and the links' efficiencies"}} +
         force_flag();
}

std::vector<Command> make_commands() {
  constexpr std::string_view study_help = "A study file, whose keys are these flags' names. Flags override it";
  return {
      {"run", "Simulate a collective at every combination of the listed values", "STUDY.toml", study_help,
       run_flags() + Flags{{"--export", "FILE.xml", "Write the schedule of --algorithm optimal for MSCCL"}},
       R"(A value may be a list (8,72,144), and a count or size a doubling range (1KiB..8GiB).
GB is 1e9 bytes, GiB is 2^30 and Gb is bits; 8K, 8M and 8G are binary. Rates and times need a unit.

Examples:
  podsim run --system gb200-nvl72 --collective all-reduce --size 1MiB..1GiB
  podsim run --system tpu-v4 --shape 4x4x8 --twist --collective all-to-all --size 64MiB --engine packet
  podsim run --system roce --ranks 1024 --collective all-to-all --set scale_out.oversubscription=1,2,4
  podsim run --system h100 --ranks 64 --collective dispatch --model deepseek-v3 --rank-tokens 128 --precision fp8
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
       run_flags() + key_flags({"compute"}),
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
      {"topology", "Count and price a fabric's switches and links, and find its diameter and bisection", "", "",
       fabric_flags() + key_flags({"slurm_topology", "chips_per_node", "threads", "format"}) +
           Flags{{"--export", "FILE", "Write the graph as .graphml, .dot or .json"}} + force_flag(),
       R"(Examples:
  podsim topology --system h100 --ranks 1024..16384
  podsim topology --system tpu-v4 --shape 4x4x8 --twist --export slice.graphml)",
       topology_command},
      {"systems", "List the presets, or print one as TOML that --system accepts", "NAME", "The preset to print",
       key_flags({"format"}),
       R"(Examples:
  podsim systems
  podsim systems h100 > mine.toml)",
       systems_command},
      {"show", "Print stored results", "FILE.h5", "A file written with -o",
       key_flags({"format", "cheapest_within"}) +
           Flags{{"--scenario", "ROW", "Print that row's input (from 0) as a study file"}},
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
       "Use optical circuit switches: carve, heal and choose a pod's slices, or replace spines",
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
       system_flags() + Flags{key_flag("ranks", "Chips in the slice. Default: the whole pod")} + collective_flags() +
           workload_flags("train") + key_flags({"precision"}) + engine_flags(),
       R"(Examples:
  podsim ocs search --system tpu-v4 --ranks 128 --collective all-to-all --size 1GiB
  podsim ocs search --system tpu-v5p --ranks 512 --model llama-3.1-70b --tp 8 --zero 3
  podsim ocs search configs/ocs/mix.toml)",
       ocs_search_command},
      {"ocs engineer", "Compare a Clos with blocks joined by even circuits, and by circuits that suit the workload",
       "FILE", "A study file, or anything that `podsim replay` takes", engineer_flags(),
       R"(It takes one workload of run, replay or train. With --set scale_out.circuits=FILE.json it also runs stored circuits.

Examples:
  podsim ocs engineer --system ideal-direct-connect --ranks 448 --collective all-to-all --group-size 224 -o jobs.json
  podsim ocs engineer --system ideal-direct-connect --ranks 448 --collective all-to-all --from jobs.json
  podsim ocs engineer configs/ocs/moe-blocks.toml)",
       ocs_engineer_command},
      {"ocs schedule", "Compare a job that reshapes or rewires between phases with the best fixed choice", "JOB.toml",
       "A study file with a [[phase]] table for each phase", system_flags() + engine_flags(),
       R"(Examples:
  podsim ocs schedule configs/ocs/job.toml
  podsim ocs schedule configs/ocs/job.toml --set scale_up.reconfigure_time=20ms)",
       ocs_schedule_command},
      {"ocs goodput", "The share of a pod that is usable as hosts fail, with OCS and with static wiring", "", "",
       system_flags() + Flags{key_flag("ranks", "Chips in a slice. Default: from one cube, doubling")} +
           key_flags({"host_availability", "format"}),
       R"(Examples:
  podsim ocs goodput --system tpu-v4 --ranks 64..2048 --host-availability 0.99,0.999)",
       ocs_goodput_command},
      {"ocs operate", "Run a pod's jobs for days while hosts fail, with OCS and with static wiring", "STUDY.toml",
       study_help, operate_flags(),
       R"(Whenever there is room, the oldest waiting job that fits starts. Times take s, min, h or d.

Examples:
  podsim ocs operate --system tpu-v4 --jobs configs/ocs/jobs.csv --days 7 --host-mtbf 10000h -o week.h5
  podsim ocs operate --system tpu-v7 --ranks 256,2048 --days 365 --host-mtbf 30000h --repair-time 4h,2d)",
       ocs_operate_command},
  };
}

}  // namespace

std::span<const Command> commands() {
  static const std::vector<Command> all = make_commands();
  return all;
}

}  // namespace podsim
