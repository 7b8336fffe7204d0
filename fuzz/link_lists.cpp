// Fuzzes the reader of graphs that are given as lists of links.
#include "fuzz/graph_checks.h"
#include "fuzz/target.h"
#include "settings/graphs/link_list.h"

void podsim::fuzz(std::string_view input) {
  if (const auto graph = unless_refused([&] { return parse_link_list(input, "list"); })) ensure_sound(*graph);
}
