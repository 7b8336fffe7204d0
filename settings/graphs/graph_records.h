// The code that the graph readers share: the attributes of nodes and links as text, and the checks on them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "settings/graphs/repeated_links.h"
#include "topology/imported/imported_graph.h"

namespace podsim {

/// The attributes of one node or link that podsim uses.
class GraphRecord {
 public:
  explicit GraphRecord(std::size_t where) : where_(where) {}

  /// Returns whether podsim reads an attribute of that name.
  static bool uses(std::string_view attribute);

  /// Stores the value, unless podsim does not use the attribute. Throws an InputError if the attribute is set twice.
  void set(std::string_view attribute, std::string_view value);
  /// Returns the attribute's value, or null if it is not set.
  const std::string* find(std::string_view attribute) const;

  bool operator==(const GraphRecord&) const = default;

  /// Returns where the record is in its file, in the reader's own terms, such as a byte offset or an index.
  std::size_t where() const { return where_; }

 private:
  std::size_t where_;
  std::vector<std::pair<std::string_view, std::string>> values_;
};

/// All the nodes and links of a file, in the file's order.
struct GraphRecords {
  /// Turns a record's `where` into the text that begins an error message, such as a file name and a line.
  using Place = std::function<std::string(std::size_t where)>;

  /// Each adds an empty record and returns it, or throws an InputError if there are too many.
  GraphRecord& add_node(std::size_t where);
  GraphRecord& add_link(std::size_t where);

  std::vector<GraphRecord> nodes;
  std::vector<GraphRecord> links;
  ParallelLinks parallel = ParallelLinks::unstated;
};

/// Checks the records and assembles their graph. `name` names the file in errors and warnings.
ImportedGraph graph_of(const GraphRecords& records, const std::string& name, const GraphRecords::Place& place_of_node,
                       const GraphRecords::Place& place_of_link);

/// Each returns the value, or throws an InputError that quotes what was `written` if it is out of range.
Bandwidth checked_rate(Bandwidth rate, std::string_view written);
Time checked_latency(double seconds, std::string_view written);

/// Assembles the draft's graph. Puts the file's `name` before each error and warning.
ImportedGraph finish_graph(GraphDraft draft, const std::string& name);

}  // namespace podsim
