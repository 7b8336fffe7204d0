#include "studies/calibration/fitted_system.h"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files/table_formats.h"
#include "core/quantity.h"
#include "settings/core_keys.h"
#include "settings/toml.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

std::string reference_to(const SystemSource& base, const fs::path& from) {
  if (base.files.empty()) return base.name;
  const fs::path path = fs::proximate(fs::absolute(base.files.front()), fs::absolute(from).parent_path());
  // A bare name could be taken for a preset's.
  return (path.has_parent_path() || path.extension() == ".toml" ? path : "." / path).string();
}

std::string toml_value(const Key& key, const Setting& setting) {
  std::vector<std::string> values;
  for (const std::string& text : setting.values) {
    if (key.type == ValueType::number) {
      values.push_back(fmt::format("{}", parse_number(text)));
    } else if (key.type == ValueType::count) {
      values.push_back(std::to_string(parse_count(text)));
    } else {
      values.push_back(key.type == ValueType::flag ? text : json_string(text));
    }
  }
  return key.arity == Arity::list ? fmt::format("[{}]", fmt::join(values, ", ")) : values.front();
}

}  // namespace

std::string format_fitted_system(const fs::path& path, const SystemSource& base, const Settings& overrides,
                                 const Settings& fitted) {
  Settings all = overrides;
  overlay(all, fitted);
  std::map<std::string_view, std::string> tables;
  for (const Key& key : core_keys()) {
    const auto found = all.find(key.name);
    if (key.scope != Scope::system || found == all.end()) continue;
    std::string_view remark = found->second.source == Source::preset ? "  # from the network's profile" : "";
    if (fitted.contains(key.name)) remark = "  # fitted";
    const std::size_t dot = key.name.rfind('.');
    tables[dot == std::string_view::npos ? "" : key.name.substr(0, dot)] +=
        fmt::format("{} = {}{}\n", key.name.substr(dot + 1), toml_value(key, found->second), remark);
  }
  std::string text = fmt::format("# Written by `podsim calibrate`.\nformat_version = {}\nextends = {}\n",
                                 toml_format_version, json_string(reference_to(base, path)));
  for (const auto& table : tables) {
    text += table.first.empty() ? table.second : fmt::format("\n[{}]\n{}", table.first, table.second);
  }
  return text;
}

}  // namespace podsim
