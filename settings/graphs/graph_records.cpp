#include "settings/graphs/graph_records.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "core/error.h"
#include "core/names.h"
#include "core/quantity.h"
#include "topology/imported/assemble.h"

namespace podsim {
namespace {

constexpr std::array<std::string_view, 9> attributes{"id",   "role",    "forwards",       "source",   "target",
                                                     "kind", "network", "bandwidth_GBps", "latency_s"};
constexpr std::size_t longest_name = 80;

using Indices = std::unordered_map<std::string_view, std::uint32_t>;

const std::string& required(const GraphRecord& record, std::string_view attribute, std::string_view example) {
  if (const std::string* value = record.find(attribute)) return *value;
  throw InputError("lacks '{}', such as {}", attribute, example);
}

GraphDraft::Vertex read_node(const GraphRecord& record) {
  GraphDraft::Vertex node{required(record, "id", "chip0"), lower_case(required(record, "role", "chip or switch"))};
  // A fault must be able to name it.
  if (node.role.empty() || node.role.size() > longest_name ||
      node.role.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos) {
    throw InputError("the role {} is not one word of up to {} letters, such as chip, switch or leaf", quote(node.role),
                     longest_name);
  }
  if (const std::string* flag = record.find("forwards"))
    node.forwards = *flag == "1" || (*flag != "0" && at_place("forwards", [&] { return parse_flag(*flag); }));
  return node;
}

GraphDraft::Edge read_link(const GraphRecord& record, const Indices& indices) {
  const auto end = [&](std::string_view attribute) {
    const std::string& id = required(record, attribute, "chip0");
    if (const auto found = indices.find(id); found != indices.end()) return found->second;
    throw InputError("the {} {} is not the id of any node", attribute, quote(id));
  };
  GraphDraft::Edge link{end("source"), end("target")};
  if (link.one == link.other)
    throw InputError("links {} to itself; a link joins two nodes", quote(*record.find("source")));
  const std::string& rate = required(record, "bandwidth_GBps", "50");
  link.bandwidth = at_place("bandwidth_GBps", [&] { return checked_rate({parse_number(rate) * 1e9}, rate); });
  const std::string& latency = required(record, "latency_s", "1e-6");
  link.latency = at_place("latency_s", [&] { return checked_latency(parse_number(latency), latency); });
  if (const std::string* network = record.find("network"))
    link.tier = static_cast<Tier>(require_name(*network, {"scale_up", "scale_out"}, "network"));
  if (const std::string* kind = record.find("kind")) link.kind = *kind;
  if (link.kind.size() > longest_name || !is_plain_text(link.kind))
    throw InputError("the kind {} is not one line of up to {} bytes of UTF-8", quote(link.kind), longest_name);
  return link;
}

/// Finding a place can take a pass over the file, so it is left until it is needed.
template <typename Action>
void at_record(const GraphRecord& record, const GraphRecords::Place& place, const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place(record.where()), error.what());
  }
}

/// If every id is its role and a number, as podsim writes them, the numbers decide the order and not the file.
void order_by_number(GraphDraft& draft) {
  const auto is_numbered = [](const GraphDraft::Vertex& node) {
    return node.id.starts_with(node.role) &&
           node.id.find_first_not_of("0123456789", node.role.size()) == std::string::npos;
  };
  if (!std::ranges::all_of(draft.nodes, is_numbered)) return;
  std::unordered_map<std::string, std::size_t> roles;  // in the order first met
  for (const GraphDraft::Vertex& node : draft.nodes) roles.try_emplace(node.role, roles.size());
  std::ranges::sort(draft.nodes, {}, [&](const GraphDraft::Vertex& node) {
    return std::tuple(roles.at(node.role), node.id.size(), std::string_view(node.id));
  });
}

/// Returns whether the chips are in the order of their ids as text, such as gpu1, gpu10, gpu2, and not by number.
bool are_sorted_as_text(const GraphDraft& draft) {
  std::vector<std::string_view> ids;
  for (const GraphDraft::Vertex& node : draft.nodes) {
    if (node.role == "chip") ids.push_back(node.id);
  }
  const auto is_longer_number = [](std::string_view one, std::string_view next) {
    const auto stem = [](std::string_view id) { return id.substr(0, id.find_last_not_of("0123456789") + 1); };
    return one.size() > next.size() && stem(one) == stem(next);
  };
  return std::ranges::is_sorted(ids) && std::ranges::adjacent_find(ids, is_longer_number) != ids.end();
}

}  // namespace

bool GraphRecord::uses(std::string_view attribute) { return std::ranges::count(attributes, attribute) > 0; }

void GraphRecord::set(std::string_view attribute, std::string_view value) {
  if (!uses(attribute)) return;
  if (find(attribute) != nullptr) throw InputError("has '{}' twice; give it once", attribute);
  values_.emplace_back(*std::ranges::find(attributes, attribute), trim(value));
}

const std::string* GraphRecord::find(std::string_view attribute) const {
  for (const auto& value : values_) {
    if (value.first == attribute) return &value.second;
  }
  return nullptr;
}

GraphRecord& GraphRecords::add_node(std::size_t where) {
  if (nodes.size() == most_graph_nodes) throw InputError("is past the limit of {} nodes", format_count(nodes.size()));
  return nodes.emplace_back(where);
}

GraphRecord& GraphRecords::add_link(std::size_t where) {
  if (links.size() == most_graph_links) throw InputError("is past the limit of {} links", format_count(links.size()));
  return links.emplace_back(where);
}

ImportedGraph graph_of(const GraphRecords& records, const std::string& name, const GraphRecords::Place& place_of_node,
                       const GraphRecords::Place& place_of_link) {
  GraphDraft draft;
  Indices indices;
  for (const GraphRecord& record : records.nodes) {
    at_record(record, place_of_node, [&] {
      const std::string& id = draft.nodes.emplace_back(read_node(record)).id;
      if (!indices.try_emplace(*record.find("id")).second)
        throw InputError("the id {} is used twice; each node needs its own", quote(id));
    });
  }
  order_by_number(draft);
  for (std::uint32_t index = 0; index < draft.nodes.size(); ++index) indices.at(draft.nodes[index].id) = index;
  for (const GraphRecord& record : records.links)
    at_record(record, place_of_link, [&] { draft.links.push_back(read_link(record, indices)); });
  drop_repeated_links(draft, records.parallel);
  const bool is_scrambled = are_sorted_as_text(draft);
  ImportedGraph graph = finish_graph(std::move(draft), name);
  if (is_scrambled) {
    graph.warnings.push_back(fmt::format(
        "{}: its chips are sorted as text, so 10 comes before 2 in the order of the ranks; list them by number", name));
  }
  return graph;
}

Bandwidth checked_rate(Bandwidth rate, std::string_view written) {
  if (rate.bytes_per_second < 1 || rate.bytes_per_second > 1e15)
    throw InputError("the rate {} is not between 1 B/s and 1 PB/s", quote(written));
  return rate;
}

Time checked_latency(double seconds, std::string_view written) {
  if (seconds > 1) throw InputError("the latency {} is past the limit of 1 s", quote(written));
  return {std::llround(seconds * 1e12)};
}

ImportedGraph finish_graph(GraphDraft draft, const std::string& name) {
  try {
    ImportedGraph graph = assemble_graph(std::move(draft));
    for (std::string& warning : graph.warnings) warning = fmt::format("{}: {}", name, warning);
    return graph;
  } catch (const InputError& error) {
    throw InputError("{}: {}", name, error.what());
  }
}

}  // namespace podsim
