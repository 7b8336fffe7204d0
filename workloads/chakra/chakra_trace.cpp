#include "workloads/chakra/chakra_trace.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/files/record_stream.h"
#include "core/files/text_file.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/names.h"
#include "workloads/chakra/chakra_node.h"
#include "workloads/chakra/matching.h"
#include "workloads/chakra/process_groups.h"
#include "workloads/chakra/stream_order.h"

namespace podsim::chakra {
namespace {

std::uint64_t checksum_of(const Trace& trace) {
  std::uint64_t sum = hash(trace.ranks, trace.named_ranks);
  const auto add = [&](auto... values) { ((sum = hash(sum, static_cast<std::uint64_t>(values))), ...); };
  for (const TraceNode& node : trace.nodes) {
    add(node.rank, node.kind, node.operation, node.bytes.count, std::bit_cast<std::uint64_t>(node.flops),
        node.duration.picoseconds, node.peer_or_group, node.match, node.first_dependency, node.dependency_count);
  }
  for (const NodeIndex dependency : trace.dependencies) add(dependency);
  for (const ProcessGroup& group : trace.groups) {
    add(group.ranks.size());
    for (const std::uint32_t rank : group.ranks) add(rank);
  }
  return sum;
}

/// Identifies a process group. Ranks may give the same name to different groups, so the members count too.
struct GroupKey {
  std::string name;
  bool is_defined = false;  // a process_group:init node listed `ranks`
  std::vector<std::uint32_t> ranks;

  auto operator<=>(const GroupKey&) const = default;
};

/// Reads a trace one rank at a time.
class TraceReader {
 public:
  explicit TraceReader(const ChakraFiles& files) : files_(files) {
    trace_.name = printable(files.prefix.string());
    trace_.ranks = static_cast<std::uint32_t>(files.by_rank.size());
    trace_.groups.emplace_back();
  }

  Trace read() {
    for (rank_ = 0; rank_ < trace_.ranks; ++rank_)
      at_place(printable(files_.by_rank[rank_].string()), [&] { read_rank(); });
    if (trace_.nodes.empty()) throw InputError("{}: the trace has no nodes", trace_.name);
    define_other_groups();
    if (has_ctrl_deps_ && trace_.dependencies.empty())
      trace_.warnings.emplace_back("its nodes have only ctrl_deps, which are ignored; the order is in data_deps");
    at_place(trace_.name, [&] {
      require_named_ranks();
      add_stream_order(trace_);
      match_ranks(trace_);
    });
    trace_.checksum = checksum_of(trace_);
    return std::move(trace_);
  }

 private:
  void require_named_ranks() const {
    if (trace_.is_repeated() || trace_.named_ranks <= trace_.ranks) return;
    throw InputError(
        "its process groups name {} ranks, but only {} have a file; add the others, or keep rank 0's alone to repeat "
        "it",
        trace_.named_ranks, trace_.ranks);
  }

  /// Returns the number of the record's stream within the current rank, or 0 if it names none.
  std::uint32_t stream_of(const ChakraRecord& record) {
    const auto label = record.stream || !record.is_cpu_op ? record.stream : record.tid;
    if (!label || record.is_cpu_op.value_or(0) != 0 || record.type <= ChakraRecord::metadata) return 0;
    return streams_.try_emplace(*label, streams_.size() + 1).first->second;
  }

  void read_rank() {
    streams_.clear();
    first_node_ = static_cast<NodeIndex>(trace_.nodes.size());
    RecordStream stream(files_.by_rank[rank_]);
    if (stream.first_bytes().empty()) throw InputError("the file is empty");
    for (std::size_t number = 1; const auto record = next_node(stream, number); ++number) add(*record);
    link_dependencies();
    link_groups();
  }

  /// Returns the next node's record, or nothing at the end of the file. Skips a leading metadata record, and advances
  /// `number`, the record's number in messages, past it.
  static std::optional<ChakraRecord> next_node(RecordStream& stream, std::size_t& number) {
    try {
      auto bytes = stream.next();
      if (bytes && number == 1 && is_chakra_metadata(*bytes)) {
        ++number;
        bytes = stream.next();
      }
      if (bytes && bytes->empty()) throw InputError("it is empty");
      return bytes ? std::optional(parse_chakra_node(*bytes)) : std::nullopt;
    } catch (const InputError& error) {
      const std::string_view first_bytes = stream.first_bytes();
      if (number <= 2 && (first_bytes.starts_with('{') || first_bytes.starts_with('[')))
        throw InputError("it is JSON, not Chakra's protobuf; convert it with chakra_converter");
      throw InputError("record {}: {}", number, error.what());
    }
  }

  void add(const ChakraRecord& record) {
    constexpr std::size_t longest_name = 40;
    if (trace_.nodes.size() == limits::trace_nodes ||
        trace_.dependencies.size() + dependency_ids_.size() + record.data_deps.size() > limits::trace_dependencies) {
      throw InputError("the trace is past the limit of {} nodes or {} dependencies over all ranks",
                       format_count(limits::trace_nodes), format_count(limits::trace_dependencies));
    }
    const auto index = static_cast<NodeIndex>(trace_.nodes.size());
    const std::string_view name = record.name.substr(0, longest_name);
    const auto name_at = static_cast<std::uint32_t>(trace_.names.size());
    trace_.names += name;
    TraceNode& node = trace_.nodes.emplace_back(TraceNode{.id = record.id, .rank = rank_});
    const auto complete = [&] {
      node.name_at = name_at;
      node.name_length = static_cast<std::uint8_t>(name.size());
      node.first_dependency = static_cast<std::uint32_t>(dependency_ids_.size());
      node.dependency_count = static_cast<std::uint32_t>(record.data_deps.size());
    };
    try {
      node = node_of(record, rank_);
      node.stream = stream_of(record);
      if (record.name.find("process_group:init") != std::string_view::npos && !record.input_values.empty())
        defined_.merge(parse_group_node(record.input_values));
    } catch (const InputError& error) {
      complete();
      throw InputError("{}: {}", trace_.describe(index), error.what());
    }
    complete();
    if (index > first_node_) require_other_id(index);
    dependency_ids_.insert(dependency_ids_.end(), record.data_deps.begin(), record.data_deps.end());
    has_ctrl_deps_ |= record.has_ctrl_deps;
    uses_group_0_ |= node.kind == NodeKind::collective && record.group == "0";
    if (node.kind == NodeKind::collective && !is_of_all_ranks(record))
      node.peer_or_group = used_.try_emplace(record.group, used_.size() + 1).first->second;
  }

  void require_other_id(NodeIndex index) const {
    if (trace_.nodes[index].id == trace_.nodes[index - 1].id)
      throw InputError("{} has the id of another node; ids must differ within a file", trace_.describe(index));
  }

  std::span<TraceNode> own_nodes() { return std::span(trace_.nodes).subspan(first_node_); }

  /// Sorts the current rank's nodes by id, and turns the ids of their dependencies into node indices.
  void link_dependencies() {
    const std::span<TraceNode> nodes = own_nodes();
    if (!std::ranges::is_sorted(nodes, {}, &TraceNode::id)) std::ranges::stable_sort(nodes, {}, &TraceNode::id);
    for (NodeIndex index = first_node_; index < trace_.nodes.size(); ++index) {
      if (index > first_node_) require_other_id(index);
      TraceNode& node = trace_.nodes[index];
      const auto ids = std::span(dependency_ids_).subspan(node.first_dependency, node.dependency_count);
      node.first_dependency = static_cast<std::uint32_t>(trace_.dependencies.size());
      for (const std::uint64_t id : ids) {
        const auto found = std::ranges::lower_bound(nodes, id, {}, &TraceNode::id);
        if (found == nodes.end() || found->id != id)
          throw InputError("{} depends on node {}, which is not in the file", trace_.describe(index), id);
        trace_.dependencies.push_back(first_node_ + static_cast<NodeIndex>(found - nodes.begin()));
      }
    }
    dependency_ids_.clear();
  }

  /// Turns the current rank's own numbers for its groups into indices of Trace::groups.
  void link_groups() {
    std::vector<std::uint32_t> indices(used_.size() + 1);
    for (const auto& entry : used_) {
      const auto known = defined_.find(entry.first);
      const bool is_defined = known != defined_.end();
      const std::vector<std::uint32_t> ranks = is_defined ? known->second : std::vector<std::uint32_t>();
      const auto group = groups_.try_emplace({entry.first, is_defined, ranks}, trace_.groups.size());
      if (group.second) trace_.groups.push_back({entry.first, ranks});
      indices[entry.second] = group.first->second;
      if (!is_defined) trace_.groups[group.first->second].ranks.push_back(rank_);
    }
    for (TraceNode& node : own_nodes()) {
      if (node.kind == NodeKind::collective) node.peer_or_group = indices[node.peer_or_group];
    }
    note_definitions(defined_);
    used_.clear();
    defined_.clear();
  }

  /// Raises Trace::named_ranks to cover `groups`, and checks that group 0 has all ranks.
  void note_definitions(const GroupRanks& groups) {
    for (const auto& group : groups) {
      if (!group.second.empty()) trace_.named_ranks = std::max(trace_.named_ranks, group.second.back() + 1);
    }
    const auto zero = groups.find("0");
    const std::uint32_t all = std::max(trace_.ranks, trace_.named_ranks);
    if (uses_group_0_ && zero != groups.end() && !zero->second.empty() && zero->second.size() < all) {
      throw InputError("group '0' lists {} of the {} ranks, but Chakra's pg_name 0 means all; number groups from 1",
                       zero->second.size(), all);
    }
  }

  /// Notes the groups of a group file that no node needs. The file may be some other JSON, so errors in parsing it are
  /// ignored.
  void note_unneeded_file(const std::filesystem::path& path) {
    GroupRanks listed;
    try {
      listed = parse_group_file(read_text_file(path));
    } catch (const InputError&) {
      return;
    }
    at_place(printable(path.string()), [&] { note_definitions(listed); });
  }

  /// Fills in the groups that no node defined, from the group file. Without that file, such a group keeps the ranks
  /// that use it.
  void define_other_groups() {
    std::erase_if(groups_, [](const auto& entry) { return entry.first.is_defined; });
    const auto path = find_group_file(files_);
    if (groups_.empty()) {
      if (path) note_unneeded_file(*path);
      return;
    }
    if (!path) {
      const std::string lack = fmt::format("there is no {}.json to list the ranks of group {}", trace_.name,
                                           quote(groups_.begin()->first.name));
      if (trace_.is_repeated()) throw InputError(R"({}; write one such as {{"1": [0, 1], "2": [2, 3]}})", lack);
      trace_.warnings.push_back(lack + ", so a group is taken to be the ranks that use it");
      return;
    }
    const std::string text = read_text_file(*path);
    at_place(printable(path->string()), [&] {
      const GroupRanks listed = parse_group_file(text);
      note_definitions(listed);
      for (const auto& entry : groups_) {
        const auto found = listed.find(entry.first.name);
        ProcessGroup& group = trace_.groups[entry.second];
        if (found == listed.end())
          throw InputError("has no group {}, which rank {} uses", quote(group.name), group.ranks.front());
        group.ranks = found->second;
      }
    });
  }

  const ChakraFiles& files_;
  Trace trace_;
  bool has_ctrl_deps_ = false;
  bool uses_group_0_ = false;

  std::map<GroupKey, std::uint32_t> groups_;  // indices into Trace::groups

  // The state of the rank being read.
  std::uint32_t rank_ = 0;
  NodeIndex first_node_ = 0;
  std::vector<std::uint64_t> dependency_ids_;
  std::map<std::int64_t, std::uint32_t> streams_;  // the numbers of its streams, by their labels
  GroupRanks defined_;                             // the groups that its nodes define
  std::map<std::string, std::uint32_t> used_;      // the groups that it uses, numbered from 1, since 0 is all ranks
};

}  // namespace

Trace read_chakra_trace(const ChakraFiles& files) {
  require_chakra_reader();
  return TraceReader(files).read();
}

}  // namespace podsim::chakra
