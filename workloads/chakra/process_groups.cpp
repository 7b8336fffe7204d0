#include "workloads/chakra/process_groups.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/files/json.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim::chakra {
namespace {

using Json = nlohmann::json;

std::string shown(const Json& value) { return quote(value.dump(-1, ' ', false, Json::error_handler_t::replace)); }

std::vector<std::uint32_t> ranks_of(const std::string& name, const Json& list) {
  if (!list.is_array()) throw InputError("group {} is {}, not a list of ranks", quote(name), shown(list));
  std::vector<std::uint32_t> ranks;
  for (const Json& rank : list) {
    if (!rank.is_number_unsigned() || rank.get<std::uint64_t>() >= limits::ranks)
      throw InputError("group {} lists {}; a rank is from 0 to {}", quote(name), shown(rank), limits::ranks - 1);
    ranks.push_back(rank.get<std::uint32_t>());
  }
  std::ranges::sort(ranks);
  if (const auto twice = std::ranges::adjacent_find(ranks); twice != ranks.end())
    throw InputError("group {} lists rank {} twice", quote(name), *twice);
  return ranks;
}

}  // namespace

GroupRanks parse_group_file(std::string_view text) {
  const Json file = parse_json(text);
  if (!file.is_object()) throw InputError(R"(is not an object of groups, such as {{"1": [0, 1], "2": [2, 3]}})");
  GroupRanks groups;
  for (const auto& group : file.items()) groups[group.key()] = ranks_of(group.key(), group.value());
  return groups;
}

GroupRanks parse_group_node(std::string_view values) {
  // PyTorch prints a Python list of one string, which holds the JSON.
  if (values.starts_with("['") && values.size() >= 4) values = values.substr(2, values.size() - 4);
  const Json list = parse_json(values);
  if (!list.is_array()) throw InputError("holds {}, not a list of process groups", shown(list));
  GroupRanks groups;
  for (const Json& group : list) {
    if (!group.contains("pg_name") || !group.contains("ranks"))
      throw InputError("the process group {} needs a pg_name and ranks", shown(group));
    const Json& name = group["pg_name"];
    const std::string text = name.is_string() ? name.get<std::string>() : name.dump();
    groups[text] = ranks_of(text, group["ranks"]);
    const Json size = group.value("group_size", group.value("pg_size", Json()));
    if (!groups[text].empty() || !size.is_number_unsigned() || size.get<std::uint64_t>() > limits::ranks) continue;
    // A group without a list has all ranks, so its size is that of group 0.
    if (std::vector<std::uint32_t>& all = groups["0"]; all.empty()) {
      all.resize(size.get<std::size_t>());
      std::iota(all.begin(), all.end(), 0);
    }
  }
  return groups;
}

}  // namespace podsim::chakra
