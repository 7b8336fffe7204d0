// What the readers of graphs share: the attributes of a node and of a link as text, and their checks.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/imported/imported_graph.h"

namespace podsim {

/// The attributes of one node or link that podsim uses.
class GraphRecord {
 public:
  explicit GraphRecord(std::size_t where) : where_(where) {}

  static bool uses(std::string_view attribute);

  /// Ignores other attributes. Throws an InputError if it is set twice.
  void set(std::string_view attribute, std::string_view value);
  const std::string* find(std::string_view attribute) const;

  /// In the reader's own terms.
  std::size_t where() const { return where_; }

 private:
  std::size_t where_;
  std::vector<std::pair<std::string_view, std::string>> values_;
};

struct GraphRecords {
  using Place = std::function<std::string(std::size_t where)>;

  /// Each throws an InputError if there are too many.
  GraphRecord& add_node(std::size_t where);
  GraphRecord& add_link(std::size_t where);

  std::vector<GraphRecord> nodes;
  std::vector<GraphRecord> links;
};

ImportedGraph graph_of(const GraphRecords& records, const std::string& name, const GraphRecords::Place& place_of_node,
                       const GraphRecords::Place& place_of_link);

/// Each throws an InputError that quotes what was `written` if the value is out of range.
Bandwidth checked_rate(Bandwidth rate, std::string_view written);
Time checked_latency(double seconds, std::string_view written);

/// Puts the name before each error and warning, and a `hint` after an error.
ImportedGraph finish_graph(GraphDraft draft, const std::string& name, std::string_view hint = "");

}  // namespace podsim
