// Fuzzes the readers of graphs in GraphML and JSON.
#include "fuzz/graph_checks.h"
#include "fuzz/target.h"
#include "settings/graphs/graph_file.h"

void podsim::fuzz(std::string_view input) {
  if (!is_graph(input)) return;
  if (const auto graph = unless_refused([&] { return parse_graph(input, "graph"); })) ensure_sound(*graph);
}
