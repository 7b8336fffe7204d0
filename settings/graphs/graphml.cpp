#include "settings/graphs/graphml.h"

#include <algorithm>
#include <map>

#include <pugixml.hpp>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "settings/graphs/graph_records.h"

namespace podsim {
namespace {

/// Stops at the first element that is nested too deeply, which it leaves in `last`.
struct DepthCheck final : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    last = node;
    return depth() < limits::nesting;
  }
  pugi::xml_node last;
};

/// The <key> elements for one sort of element, which give attributes their names and defaults.
struct Keys {
  std::map<std::string_view, std::string_view> names;     // by id
  std::map<std::string_view, std::string_view> defaults;  // by name
};

Keys keys_for(const pugi::xml_node& root, std::string_view sort) {
  Keys keys;
  for (const pugi::xml_node& key : root.children("key")) {
    const std::string_view owner = key.attribute("for").as_string("all");
    if (owner != sort && owner != "all") continue;
    const std::string_view name = key.attribute("attr.name").as_string(key.attribute("id").value());
    keys.names[key.attribute("id").value()] = name;
    if (!key.child("default").empty() && GraphRecord::uses(name)) keys.defaults[name] = key.child_value("default");
  }
  return keys;
}

/// Fills the record from an element. The attributes in `own` come from the element's tag, and the rest from its <data>.
void fill(GraphRecord& record, const pugi::xml_node& element, const Keys& keys,
          std::initializer_list<std::string_view> own) {
  if (!element.child("graph").empty()) throw InputError("holds a graph of its own; podsim reads only flat graphs");
  if (element.attribute("directed").as_bool())
    throw InputError("is directed; give each cable once, as an undirected edge");
  for (const pugi::xml_attribute& attribute : element.attributes()) {
    if (std::ranges::count(own, attribute.name()) > 0) record.set(attribute.name(), attribute.value());
  }
  for (const pugi::xml_node& data : element.children("data")) {
    const std::string_view key = data.attribute("key").value();
    const auto declared = keys.names.find(key);
    const std::string_view name = declared == keys.names.end() ? key : declared->second;
    if (std::ranges::count(own, name) == 0) record.set(name, data.child_value());
  }
  for (const auto& fallback : keys.defaults) {
    if (record.find(fallback.first) == nullptr) record.set(fallback.first, fallback.second.substr(0, 256));
  }
}

/// Reads all nodes and edges. Keeps `at` on the current element, so that the caller can place an error.
GraphRecords read_records(const pugi::xml_node& root, pugi::xml_node& at) {
  at = root;
  if (std::string_view(root.name()) != "graphml")
    throw InputError("the outermost element is {}; a system in XML must be <graphml>", quote(root.name()));
  const pugi::xml_node graph = root.child("graph");
  if (graph.empty() || !graph.next_sibling("graph").empty()) throw InputError("must hold exactly one <graph>");
  at = graph;
  if (std::string_view(graph.attribute("edgedefault").value()) == "directed")
    throw InputError("the graph is directed; give each cable once, with edgedefault=\"undirected\"");
  const Keys node_keys = keys_for(root, "node");
  const Keys edge_keys = keys_for(root, "edge");
  GraphRecords records;
  for (const pugi::xml_node& element : graph.children()) {
    at = element;
    const std::string_view sort = element.name();
    const auto offset = static_cast<std::size_t>(element.offset_debug());
    if (sort == "node") fill(records.add_node(offset), element, node_keys, {"id"});
    if (sort == "edge") fill(records.add_link(offset), element, edge_keys, {"source", "target"});
    if (sort == "hyperedge") throw InputError("a <hyperedge> is no cable; use an <edge> between two nodes");
  }
  return records;
}

}  // namespace

ImportedGraph parse_graphml(std::string_view text, const std::string& name) {
  const auto place = [&](std::size_t offset) {
    return fmt::format("{}:{}", name, 1 + std::ranges::count(text.substr(0, offset), '\n'));
  };
  // An element takes far more memory than its text, so a file of nothing but tags is refused unread.
  constexpr std::ptrdiff_t most_tags = 16 * std::ptrdiff_t{most_graph_links};
  if (std::ranges::count(text, '<') > most_tags)
    throw InputError("{}: is past the limit of {} tags", name, format_count(most_tags));
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  if (!result) throw InputError("{}: is not valid XML: {}", place(result.offset), lower_case(result.description()));
  if (DepthCheck check; !document.traverse(check))
    throw InputError("{}: is past the limit of {} levels of nesting", place(check.last.offset_debug()),
                     limits::nesting);

  GraphRecords records;
  pugi::xml_node at;
  try {
    records = read_records(document.document_element(), at);
  } catch (const InputError& error) {
    throw InputError("{}: {}", place(at.offset_debug()), error.what());
  }
  document.reset();
  return graph_of(records, name, place, place);
}

}  // namespace podsim
