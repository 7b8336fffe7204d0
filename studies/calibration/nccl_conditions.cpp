#include "studies/calibration/nccl_conditions.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "core/error.h"
#include "core/names.h"
#include "settings/values.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// A variable that changes a collective's time, and that podsim cannot follow.
struct UnfollowedVariable {
  std::string_view name;
  std::string_view harmless;  // the value, if any, that leaves the library as podsim models it
};

constexpr std::array unfollowed_variables{UnfollowedVariable{"NCCL_P2P_DISABLE", "0"},
                                          UnfollowedVariable{"NCCL_IB_DISABLE", "0"},
                                          UnfollowedVariable{"NCCL_PXN_DISABLE", "0"},
                                          UnfollowedVariable{"NCCL_COLLNET_ENABLE", "0"},
                                          UnfollowedVariable{"NCCL_MNNVL_ENABLE", "1"},
                                          UnfollowedVariable{"NCCL_MAX_NCHANNELS"},
                                          UnfollowedVariable{"NCCL_MIN_NCHANNELS"},
                                          UnfollowedVariable{"NCCL_MAX_CTAS"},
                                          UnfollowedVariable{"NCCL_MIN_CTAS"},
                                          UnfollowedVariable{"NCCL_SHM_DISABLE", "0"},
                                          UnfollowedVariable{"NCCL_P2P_LEVEL", "NVL"},
                                          UnfollowedVariable{"NCCL_NET_GDR_LEVEL", "PIX"},
                                          UnfollowedVariable{"NCCL_BUFFSIZE", "4194304"},
                                          UnfollowedVariable{"NCCL_NTHREADS", "512"},
                                          UnfollowedVariable{"NCCL_IB_QPS_PER_CONNECTION", "1"},
                                          UnfollowedVariable{"NCCL_MAX_P2P_NCHANNELS"},
                                          UnfollowedVariable{"NCCL_MIN_P2P_NCHANNELS"},
                                          UnfollowedVariable{"NCCL_NCHANNELS_PER_NET_PEER"}};

/// Returns podsim's name for one of NCCL's algorithms or protocols, or "" if `name` is anything else, such as a list.
std::string own_name(std::string_view key, std::string_view name) {
  if (key == "algorithm" && find_name(name, {"nvls", "nvlstree", "nvls_tree"})) return "in-switch";
  const Names same = key == "algorithm" ? Names{"ring", "tree", "pat"} : Names{"ll", "ll128", "simple"};
  return find_name(name, same) ? lower_case(name) : "";
}

/// Returns the words of a device's name that are a model's number, such as "a100", "mi300x" and "4090".
std::set<std::string> model_numbers(std::string_view name) {
  std::string spaced = lower_case(name);
  std::ranges::replace_if(spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::set<std::string> numbers;
  for (const std::string_view word : split(spaced, " ")) {
    const std::size_t digit = word.find_first_of("0123456789");
    const bool is_bare = word.size() >= 4 && word.find_first_not_of("0123456789") == std::string_view::npos;
    if (is_bare ||
        (digit > 0 && digit != std::string_view::npos && !word.starts_with("hbm") && !word.starts_with("sxm")))
      numbers.emplace(word);
  }
  return numbers;
}

/// Returns whether a device's name is that of a PCIe card, which lacks a server's NVSwitches.
bool is_card(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.find("pcie") != std::string::npos || lower.ends_with(" nvl");
}

class Conditions {
 public:
  Conditions(const NcclRun& run, const Settings& flags, Series& series) : run_(run), flags_(flags), series_(series) {}

  std::vector<std::string> apply() {
    // These two run on point-to-point sends, whatever algorithm and protocol are asked for.
    if (!find_name(Point(series_.run).text("collective"), {"all-to-all", "send-recv"})) {
      switch_off_nvls();
      force("algorithm", "NCCL_ALGO", &NcclRow::algorithm);
      force("protocol", "NCCL_PROTO", &NcclRow::protocol);
    }
    for (const UnfollowedVariable& variable : unfollowed_variables) {
      const std::string value = shown_value(variable.name);
      if (!value.empty() && value != variable.harmless) warn_unused(fmt::format("{}={}", variable.name, value));
    }
    if (find_name(shown_value("NCCL_NET"), {"socket"})) warn_unused("TCP sockets as its network");
    if (run_.has_wrong_results)
      warnings_.emplace_back("the test's check of its results FAILED, so its times may not be those of a correct run");
    compare_devices();
    return std::move(warnings_);
  }

 private:
  static std::string value_in(const std::map<std::string, std::string>& variables, std::string_view name) {
    const auto found = variables.find(std::string(name));
    return found == variables.end() ? "" : printable(found->second);
  }

  std::string shown_value(std::string_view variable) const {
    const std::string value = value_in(run_.environment, variable);
    return value.empty() ? value_in(run_.echoed, variable) : value;
  }

  void warn_unused(std::string_view what, std::string_view advice = "") {
    warnings_.push_back(fmt::format("the log shows {}, which the simulation does not follow{}", what, advice));
  }

  /// Sets a key for the series and returns true, unless the collective then cannot run.
  bool try_setting(std::string_view key, const std::vector<std::string>& values) {
    const Setting setting = make_setting(all_keys().at(key), values, fmt::format("the log's {}", key));
    Settings settings = series_.system;
    extend(settings, series_.run);
    for (const char* flag : {"algorithm", "protocol"}) {
      if (flags_.contains(flag)) settings[flag] = flags_.at(flag);
    }
    settings[std::string(key)] = setting;
    const Point point(settings, all_keys());
    const System system = read_system(point);
    if (!can_run(point, system, blueprint_of(point, system))) return false;
    series_.run[std::string(key)] = setting;
    return true;
  }

  void switch_off_nvls() {
    if (shown_value("NCCL_NVLS_ENABLE") != "0" || flags_.contains("algorithm")) return;
    const auto listed = Point(series_.system).list("library.algorithms");
    std::vector<std::string> kept(listed.begin(), listed.end());
    const bool had_any = std::erase_if(kept, [](const std::string& name) { return name.ends_with("in-switch"); }) > 0;
    if (!had_any && !kept.empty()) return;
    const bool is_certain = run_.environment.contains("NCCL_NVLS_ENABLE");
    if (!is_certain || kept.empty() || !try_setting("library.algorithms", kept))
      warn_unused("NCCL_NVLS_ENABLE=0", "; if it applied, give --algorithm");
  }

  /// Fixes the algorithm or the protocol to the one in the rows' `column`, or else to the one that `variable` names.
  void force(const char* key, std::string_view variable, std::string NcclRow::* column) {
    if (flags_.contains(key)) return;
    std::set<std::string> in_rows;
    for (const NcclRow& row : run_.rows) in_rows.insert(printable(row.*column));
    std::erase_if(in_rows, [](const std::string& name) { return name.empty() || name == "N/A"; });
    if (in_rows.size() > 1) {
      warn_unused(fmt::format("the {} {} by size", key, list_choices({in_rows.begin(), in_rows.end()})),
                  "; it makes its own choice at each size");
      return;
    }
    const std::string name = own_name(key, in_rows.empty() ? value_in(run_.environment, variable) : *in_rows.begin());
    if (!name.empty() && try_setting(key, {name})) return;
    const std::string advice = fmt::format("; to choose one, give --{}", key);
    if (!in_rows.empty()) {
      warn_unused(fmt::format("the {} {}", key, *in_rows.begin()), advice);
    } else if (const std::string value = shown_value(variable); !value.empty()) {
      warn_unused(fmt::format("{}={}", variable, value), advice);
    }
  }

  void compare_devices() {
    const Point system(series_.system);
    if (!system.has("chip.name")) return;
    const std::set<std::string> own = model_numbers(system.text("chip.name"));
    for (const auto& device : run_.devices) {
      const std::set<std::string> logged = model_numbers(device.second.model);
      const bool is_same = own.empty() || logged.empty() || std::ranges::find_first_of(logged, own) != logged.end();
      if (is_same && (!is_card(device.second.model) || is_card(system.text("chip.name")))) continue;
      warnings_.push_back(fmt::format("the log ran on {}, but the chip of {} is {}; check --system",
                                      quote(device.second.model), system.text("name"),
                                      quote(system.text("chip.name"))));
      return;
    }
  }

  const NcclRun& run_;
  const Settings& flags_;
  Series& series_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> apply_conditions(const NcclRun& run, const Settings& flags, Series& series) {
  return Conditions(run, flags, series).apply();
}

}  // namespace podsim
