#include "settings/graphs/slurm_topology.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include "core/error.h"
#include "core/names.h"
#include "core/quantity.h"
#include "settings/graphs/hostlist.h"

namespace podsim {
namespace {

/// The KEY=VALUE pairs of one line, by the key's usual spelling.
using SlurmFields = std::map<std::string_view, std::string_view>;

/// Returns the value at the start of `rest`, and moves past it. It ends at a space, unless that is within quotes or
/// brackets, or follows a comma and does not lead to the next key.
std::string_view take_slurm_value(std::string_view& rest) {
  if (rest.starts_with('"')) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) throw InputError("{} lacks its closing quote", quote(rest));
    const std::string_view value = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    return trim(value);
  }
  std::size_t end = 0;
  for (bool in_brackets = false; end < rest.size(); ++end) {
    if (rest[end] == '[' || rest[end] == ']') in_brackets = rest[end] == '[';
    if (rest[end] != ' ' || in_brackets) continue;
    const std::size_t next = rest.find_first_not_of(' ', end);
    const std::size_t after = rest.find_first_of(" =", next);
    const bool leads_to_key = after != std::string_view::npos && rest[after] == '=';
    if (end == 0 || rest[end - 1] != ',' || next == std::string_view::npos || leads_to_key) break;
    end = next - 1;
  }
  const std::string_view value = rest.substr(0, end);
  rest.remove_prefix(end);
  return value;
}

SlurmFields read_slurm_fields(std::string_view line) {
  static const Names keys{"SwitchName", "Switches", "Nodes", "LinkSpeed", "BlockName", "BlockSizes"};
  SlurmFields fields;
  for (std::string_view rest = line; !rest.empty(); rest = trim(rest)) {
    const std::size_t equals = rest.find('=');
    const std::string_view written = trim(rest.substr(0, equals));
    if (equals == std::string_view::npos || written.find(' ') != std::string_view::npos) {
      throw InputError(
          "{} is not KEY=VALUE; a line reads like SwitchName=leaf1 Nodes=gpu[01-16], and # starts a comment",
          quote(written));
    }
    const std::string_view key = keys[require_name(written, keys, "key")];
    rest = trim(rest.substr(equals + 1));
    const std::string_view value = take_slurm_value(rest);
    if (value.empty()) throw InputError("{} has no value", key);
    if (value.find('=') != std::string_view::npos)
      throw InputError("the value of {} is {}; give each key one value, and put a space before the next", key,
                       quote(value));
    if (!fields.emplace(key, value).second) throw InputError("{} is given twice; put each on a line of its own", key);
  }
  return fields;
}

class SlurmReader {
 public:
  explicit SlurmReader(std::string name) : name_(std::move(name)) {}

  void add_line(std::string_view line, std::size_t number) {
    line_ = number;
    at_place(place(number), [&] {
      if (!is_plain_text(line)) throw InputError("{} is not UTF-8 text", quote(line));
      if (line.ends_with('\\')) throw InputError("{} ends in a backslash that continues nothing", quote(line));
      const SlurmFields fields = read_slurm_fields(line);
      if (fields.contains("SwitchName")) {
        add_switch(fields);
      } else if (fields.contains("BlockName")) {
        add_block(fields);
      } else {
        set_block_size(fields);
      }
    });
    topology_.text += fmt::format("{}\n", line);
  }

  SlurmTopology finish() {
    if (topology_.nodes.empty())
      throw InputError("{}: names no nodes; a line reads like SwitchName=leaf1 Nodes=gpu[01-16]", name_);
    link_switches();
    sort_switches();
    check_nodes();
    for (const SlurmTopology::Block& block : topology_.blocks)
      topology_.block_size = std::max(topology_.block_size, block.nodes);
    return std::move(topology_);
  }

 private:
  struct SwitchLine {
    std::size_t line = 0;
    std::vector<std::string> children;
  };

  std::string place(std::size_t line) const { return fmt::format("{}:{}", name_, line); }

  static void allow_only(const SlurmFields& fields, const Names& keys) {
    for (const auto& field : fields) {
      if (std::ranges::count(keys, field.first) == 0)
        throw InputError("{} does not go on a line with {}", field.first, keys.front());
    }
  }

  std::vector<std::string> names_in(std::string_view list) {
    std::vector<std::string> names = expand_hostlist(list);
    names_so_far_ += names.size();
    if (names_so_far_ > most_host_names)
      throw InputError("the lists so far are past the limit of {} names", format_count(most_host_names));
    return names;
  }

  SlurmTopology::Host& node(const std::string& name) {
    const auto entry = topology_.node_named.try_emplace(name, static_cast<std::uint32_t>(topology_.nodes.size()));
    if (entry.second) topology_.nodes.push_back({name, line_});
    return topology_.nodes[entry.first->second];
  }

  void add_switch(const SlurmFields& fields) {
    allow_only(fields, {"SwitchName", "Switches", "Nodes", "LinkSpeed"});
    const std::string name(fields.at("SwitchName"));
    if (name.find_first_of("[],") != std::string::npos)
      throw InputError("SwitchName takes one name, not the list {}", quote(name));
    if (fields.contains("Nodes") == fields.contains("Switches"))
      throw InputError("the switch {} needs either Nodes or Switches, and not both", quote(name));
    const auto index = static_cast<std::uint32_t>(lines_.size());
    if (const auto entry = switch_named_.try_emplace(name, index); !entry.second)
      throw InputError("the switch {} is already on line {}", quote(name), lines_[entry.first->second].line);
    if (fields.contains("LinkSpeed") && !std::exchange(has_link_speed_, true)) {
      topology_.warnings.push_back(fmt::format(
          "{}: LinkSpeed has no effect, since it has no unit; scale_out.bandwidth gives the rate", place(line_)));
    }
    topology_.switches.push_back({name});
    lines_.push_back({line_});
    if (fields.contains("Switches")) {
      lines_.back().children = names_in(fields.at("Switches"));
      return;
    }
    for (const std::string& host : names_in(fields.at("Nodes"))) {
      std::vector<std::uint32_t>& leaves = node(host).leaves;
      if (!leaves.empty() && leaves.back() == index) throw InputError("the node {} is listed twice", quote(host));
      leaves.push_back(index);
    }
  }

  void add_block(const SlurmFields& fields) {
    allow_only(fields, {"BlockName", "Nodes"});
    SlurmTopology::Block block{std::string(fields.at("BlockName")), line_};
    if (!block_names_.insert(block.name).second) throw InputError("the block {} is named twice", quote(block.name));
    if (!fields.contains("Nodes")) {
      topology_.warnings.push_back(
          fmt::format("{}: the block {} has no nodes, and is left out", place(line_), quote(block.name)));
      return;
    }
    const auto index = static_cast<std::uint32_t>(topology_.blocks.size());
    topology_.blocks.push_back(std::move(block));
    for (const std::string& name : names_in(fields.at("Nodes"))) {
      SlurmTopology::Host& host = node(name);
      if (host.block != SlurmTopology::no_block)
        throw InputError("the node {} is already in the block of line {}", quote(name),
                         topology_.blocks[host.block].line);
      host.block = index;
      host.place = topology_.blocks.back().nodes++;
    }
  }

  void set_block_size(const SlurmFields& fields) {
    if (!fields.contains("BlockSizes")) throw InputError("the line needs SwitchName, BlockName or BlockSizes");
    allow_only(fields, {"BlockSizes"});
    if (topology_.block_size != 0) throw InputError("BlockSizes is given twice");
    for (const std::string_view text : split(fields.at("BlockSizes"), ",")) {
      const std::uint64_t size = at_place("BlockSizes", [&] { return parse_count(text); });
      if (size == 0 || size > most_host_names)
        throw InputError("BlockSizes: {} is not from 1 to {}", quote(text), format_count(most_host_names));
      if (topology_.block_size == 0) topology_.block_size = static_cast<std::uint32_t>(size);
    }
  }

  void link_switches() {
    for (std::uint32_t index = 0; index < lines_.size(); ++index) {
      for (const std::string& name : lines_[index].children) {
        const auto child = switch_named_.find(name);
        if (child == switch_named_.end())
          throw InputError("{}: no line has SwitchName={}", place(lines_[index].line), quote(name));
        std::vector<std::uint32_t>& parents = topology_.switches[child->second].parents;
        if (!parents.empty() && parents.back() == index)
          throw InputError("{}: the switch {} is listed twice", place(lines_[index].line), quote(name));
        parents.push_back(index);
      }
    }
  }

  /// Gives each switch its level, from the leaves upwards. A switch that is never reached lies on or above a loop.
  void find_levels() {
    constexpr std::uint32_t most_levels = 16;
    std::vector<TreeSwitch>& switches = topology_.switches;
    std::vector<std::size_t> waiting;  // by switch, its children that have no level yet
    std::vector<std::uint32_t> ready;
    for (const SwitchLine& line : lines_) {
      if (line.children.empty()) ready.push_back(static_cast<std::uint32_t>(waiting.size()));
      waiting.push_back(line.children.size());
    }
    while (!ready.empty()) {
      const std::uint32_t child = ready.back();
      ready.pop_back();
      if (switches[child].level == most_levels)
        throw InputError("{}: the switches are past the limit of {} levels", place(lines_[child].line), most_levels);
      for (const std::uint32_t parent : switches[child].parents) {
        switches[parent].level = std::max(switches[parent].level, switches[child].level + 1);
        if (--waiting[parent] == 0) ready.push_back(parent);
      }
    }
    for (std::size_t index = 0; index < waiting.size(); ++index) {
      if (waiting[index] == 0) continue;
      throw InputError("{}: the switches under {} form a loop; list only a switch's children",
                       place(lines_[index].line), quote(switches[index].name));
    }
  }

  void sort_switches() {
    find_levels();
    std::vector<TreeSwitch>& switches = topology_.switches;
    std::vector<std::uint32_t> order(switches.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return switches[index].level; });
    std::vector<std::uint32_t> moved_to(order.size());
    std::vector<TreeSwitch> sorted;
    for (const std::uint32_t index : order) {
      moved_to[index] = static_cast<std::uint32_t>(sorted.size());
      sorted.push_back(std::move(switches[index]));
    }
    switches = std::move(sorted);
    const auto renumber = [&](std::vector<std::uint32_t>& indices) {
      for (std::uint32_t& index : indices) index = moved_to[index];
    };
    for (TreeSwitch& one : switches) renumber(one.parents);
    for (SlurmTopology::Host& host : topology_.nodes) renumber(host.leaves);
  }

  /// A file with both switches and blocks must put each node in both.
  void check_nodes() const {
    if (topology_.switches.empty() || topology_.blocks.empty()) return;
    for (const SlurmTopology::Host& host : topology_.nodes) {
      if (!host.leaves.empty() && host.block != SlurmTopology::no_block) continue;
      throw InputError("{}: the node {} is {}, though others are; add it to one", place(host.line), quote(host.name),
                       host.leaves.empty() ? "under no switch" : "in no block");
    }
  }

  std::string name_;
  SlurmTopology topology_;
  std::vector<SwitchLine> lines_;  // by switch, in the file's order
  std::unordered_map<std::string, std::uint32_t> switch_named_;
  std::unordered_set<std::string> block_names_;
  std::size_t line_ = 0;
  std::uint64_t names_so_far_ = 0;
  bool has_link_speed_ = false;
};

}  // namespace

SlurmTopology parse_slurm_topology(std::string_view text, const std::string& name) {
  SlurmReader reader(name);
  std::string joined;  // a backslash at the end of a line continues it on the next
  std::size_t first = 1;
  std::size_t number = 0;
  const auto end_line = [&] {
    std::ranges::replace(joined, '\t', ' ');
    boost::replace_all(joined, "\u00a0", " ");  // a no-break space, as from a web page
    if (!trim(joined).empty()) reader.add_line(trim(joined), first);
    joined.clear();
    first = number + 1;
  };
  for (const std::string_view whole : split(text, "\n")) {
    ++number;
    const std::string_view line = trim(whole.substr(0, whole.find('#')));
    joined += line;
    if (line.ends_with('\\')) {
      joined.pop_back();
    } else {
      end_line();
    }
  }
  end_line();
  return reader.finish();
}

}  // namespace podsim
