#include "settings/graphs/graph_file.h"

#include "core/error.h"
#include "core/names.h"
#include "settings/graphs/graphml.h"
#include "settings/graphs/link_list.h"
#include "settings/graphs/node_link.h"

namespace podsim {
namespace {

/// Past blank lines and comments.
std::string_view first_line(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.starts_with('#') && !line.starts_with("//")) return line;
    text.remove_prefix(line.size());
  }
}

bool is_dot(std::string_view line) {
  return (line.starts_with("graph ") || line.starts_with("digraph ") || line.starts_with("strict ")) &&
         line.find('=') > line.find('{');
}

}  // namespace

bool is_graph(std::string_view text) {
  const std::string_view line = first_line(text);
  return line.find_first_of("<{") == 0 || is_dot(line) ||
         (line.find_first_of("-0123456789") == 0 && line.find('=') >= line.find('#'));
}

ImportedGraph parse_graph(std::string_view text, const std::string& name) {
  const std::string_view line = first_line(text);
  if (line.starts_with('<')) return parse_graphml(text, name);
  if (line.starts_with('{')) return parse_node_link(text, name);
  if (is_dot(line)) throw InputError("{}: podsim writes DOT but does not read it; use .graphml or .json", name);
  return parse_link_list(text, name);
}

}  // namespace podsim
