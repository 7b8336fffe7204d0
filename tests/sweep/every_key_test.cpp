#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "settings/values.h"
#include "sweep/checks.h"
#include "sweep/run.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

/// A kind of system, at a size with one domain and, if it has a scale-out network, at one with several leaves.
struct SystemKind {
  std::string name;
  std::string small;
  std::string large;
  std::string incast = traffic("1,0,1MB;5,0,1MB;6,0,1MB;7,0,1MB");
};

/// Runs that together use every part of a system. The earlier ones are the quicker, and show most keys.
std::vector<std::string> probes_of(const SystemKind& kind, std::string_view key) {
  const std::string small = kind.name + " " + kind.small;
  const std::string large = kind.name + " " + kind.large;
  if (key.starts_with("chip.") || key.starts_with("training.")) {
    const std::string dense = large + " model=llama-3.1-8b tokens=1e12 accumulation=1";
    const std::string experts = large + " model=mixtral-8x7b accumulation=1 ep=2";
    const std::string split = dense + " tp=2 sequence_parallel=true precision=fp8 recompute=selective";
    if (key.starts_with("training.expert_") || key == "training.routing_traffic") return {experts};
    if (key == "training.replica_overlap") return {dense + " zero=3 shard_size=2"};
    return {dense, split, split + " training.selective=operators", dense + " recompute=full"};
  }
  if (key.starts_with("library.experts.")) return {large + " collective=dispatch model=deepseek-v3"};
  if (key.starts_with("library.estimates.")) {
    const std::string sizes = " collective=all-reduce,all-gather size=1KiB..4GiB";
    const std::string two_domains = kind.name + " ranks=16" + sizes;
    return {small + sizes, large + sizes, large + sizes + " ranks_per_domain=1", two_domains};
  }
  if (key == "scale_out.trimming") return {large + kind.incast + " engine=packet scale_out.transport=ultra-ethernet"};
  if (key.starts_with("scale_out.dcqcn.")) {
    std::string marked = large + kind.incast + " engine=packet scale_out.congestion_control=dcqcn";
    for (const char* setting : {"kmin=0", "kmax=40kB", "pmax=0.5", "notify_interval=1us", "alpha_interval=2us", "g=0.1",
                                "increase_interval=3us", "recovery_steps=1", "increase_bytes=4kB"})
      marked += std::string(" scale_out.dcqcn.") + setting;
    return {marked, marked +
                        " scale_out.dcqcn.notify_interval=5us scale_out.dcqcn.increase_interval=6us"
                        " scale_out.dcqcn.increase_bytes=30kB"};
  }
  const std::string all = " collective=all-reduce,all-gather,all-to-all,broadcast,send-recv size=1KiB,1MiB,256MiB";
  std::vector<std::string> probes{large, large + all, small + all};
  if (key.starts_with("scale_up.")) probes.push_back(small + " engine=packet size=1MiB");
  if (key.starts_with("scale_")) {
    const std::string packets = large + " engine=packet" + kind.incast;
    probes.insert(probes.end(), {packets, packets + " scale_out.loss_rate=0.05", packets + " scale_out.pause_at=20kB"});
  }
  for (const char* choice : {" algorithm=tree", " algorithm=hierarchical", " algorithm=ring protocol=ll",
                             " algorithm=ring protocol=ll128", " algorithm=in-switch"})
    probes.insert(probes.end(), {large + choice, small + choice});
  return probes;
}

/// Values that are far apart, as the key's type and range allow.
std::vector<std::string> values_of(const Key& key) {
  using enum ValueType;
  static const std::map<ValueType, std::vector<std::string>> by_type{{flag, {"true", "false"}},
                                                                     {count, {"1", "2", "3", "4", "64", "1024"}},
                                                                     {number, {"0.01", "0.1", "1", "16", "1e10"}},
                                                                     {size, {"2kB", "30kB", "1MB", "1GiB"}},
                                                                     {rate, {"1GB/s", "100GB/s", "100TB/s"}},
                                                                     {time, {"0s", "2us", "100ms"}},
                                                                     {shape, {"2x2", "4x4", "2x2x2", "2x8"}}};
  if (key.type != choice) return by_type.at(key.type);
  const Names choices = choices_of(key);
  return {choices.begin(), choices.end()};
}

/// What a user sees of a run: the cells of its rows, or nothing if podsim refuses the run or says that `key` has no
/// effect.
std::optional<std::string> results_of(const Settings& settings, std::string_view key, bool& is_told) {
  is_told = false;
  const auto warn = [&](const std::string& text) {
    is_told |= !key.empty() && text.starts_with(std::string(key) + " has no effect");
  };
  try {
    const Sweep sweep({settings});
    check_rows(sweep, {.threads = 1, .warn = warn});
    if (is_told) return std::nullopt;
    const Table table = run_sweep(sweep, {.threads = 1, .warn = warn});
    std::string cells;
    for (const Column& column : table.columns()) {
      if (column.name == "wall_s" || column.name == "evidence") continue;
      for (const Cell& cell : column.cells) cells += to_text(cell) + ",";
    }
    return is_told ? std::nullopt : std::optional(cells);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

class KeyProber {
 public:
  explicit KeyProber(SystemKind kind) : kind_(std::move(kind)) {}

  /// Whether some value of the key changes some result, or else every run warns of the key or refuses it.
  bool is_heard(const Key& key, Random& random) {
    std::vector<std::string> values = values_of(key);
    std::ranges::rotate(values, values.begin() + random.below(values.size()));
    bool is_probed = false;
    bool is_ever_silent = false;
    for (const std::string& line : probes_of(kind_, key.name)) {
      const Probe& probe = probe_for(line);
      if (!probe.results) continue;
      is_probed = true;
      for (const std::string& value : values) {
        const std::optional<Settings> changed = with_value(probe.settings, key, value);
        bool is_told = false;
        const auto results = changed ? results_of(*changed, key.name, is_told) : std::nullopt;
        if (is_told) break;
        if (results && results != probe.results) return true;
        is_ever_silent |= results.has_value();
      }
    }
    return is_probed && !is_ever_silent;
  }

 private:
  struct Probe {
    Settings settings;
    std::optional<std::string> results;  // nothing if the system cannot run it
  };

  /// Returns nothing for a value that is out of range, or is the one that the key has.
  static std::optional<Settings> with_value(Settings settings, const Key& key, const std::string& value) {
    const Point before(settings);
    if (before.text(key.name) == value) return std::nullopt;
    try {
      Setting setting = make_setting(key, {value}, std::string(key.name));
      setting.values.resize(std::max<std::size_t>(1, list_length(key)), setting.values.front());
      setting.source = Source::flag;
      settings[std::string(key.name)] = std::move(setting);
      return settings;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  static std::size_t list_length(const Key& key) {
    if (key.arity != Arity::list || !key.name.starts_with("library.estimates.")) return 1;
    if (key.name.ends_with("_factors")) return 24;
    return key.name.ends_with("in_switch_path_rate") ? 2 : 3;
  }

  const Probe& probe_for(const std::string& line) {
    if (const auto found = probes_.find(line); found != probes_.end()) return found->second;
    Probe& probe = probes_[line];
    if (bool is_told = false; refusal([&] { probe.settings = study_of(line).front(); }) == "(accepted)")
      probe.results = results_of(probe.settings, "", is_told);
    return probe;
  }

  SystemKind kind_;
  std::map<std::string, Probe> probes_;
};

}  // namespace

TEST_CASE("each key of each kind of system changes a result, or a warning says why not", "[sweep][slow]") {
  const std::vector<SystemKind> kinds{
      {"h100", "ranks=8", "ranks=32 scale_out.ports=6", traffic("1,0,1MB;8,0,1MB;17,0,1MB;26,0,1MB;24,0,1MB")},
      {"ideal-switch", "ranks=4", "ranks=8"},
      {"ideal-full-mesh", "ranks=4", "ranks=8"},
      {"ideal-torus", "shape=4x2", "ranks=16"},
      {"trn3-ultraserver", "ranks=8", "ranks=16 ranks_per_domain=8 scale_out.chips_per_leaf=3 scale_out.ports=6",
       traffic("8,0,3MB;9,0,3MB;10,0,3MB")},
      {"roce", "ranks=2", "ranks=8 scale_out.ports=4"}};
  Random random(15);
  for (const SystemKind& kind : kinds) {
    REQUIRE(rows_of(kind.name + " " + kind.large + kind.incast).rows() == 1);
    KeyProber prober(kind);
    std::string unheard;
    for (const Key& key : core_keys()) {
      // Text is a name or a note, and the evidence keys say how far to trust a result.
      if (key.scope != Scope::system || key.type == ValueType::text || key.name == "basis") continue;
      // The first is read while a file is loaded. The second only refuses a run, where no network joins domains.
      if (key.name == "chip.inherit" || (key.name == "scale_up.chips" && kind.name.starts_with("ideal-"))) continue;
      if (!prober.is_heard(key, random)) unheard += std::string(key.name) + " ";
    }
    INFO(kind.name);
    INFO(unheard);
    CHECK(unheard.empty());
  }
}

}  // namespace podsim::test
