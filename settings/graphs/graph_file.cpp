#include "settings/graphs/graph_file.h"

#include <algorithm>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/names.h"
#include "settings/graphs/graphml.h"
#include "settings/graphs/link_list.h"
#include "settings/graphs/node_link.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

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

bool can_be_stored(std::string_view text) {
  constexpr std::size_t small = 64U << 10;
  if (text.size() > small) return false;
  std::string one_line(text);
  std::ranges::replace_if(
      one_line, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  return is_plain_text(one_line);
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

Setting graph_setting(std::string text, const fs::path& path) {
  const std::string name = printable(path.string());
  const auto graph = std::make_shared<const ImportedGraph>(parse_graph(text, name));
  if (!can_be_stored(text) && fs::is_regular_file(path)) {
    text = fs::absolute(path).string();
  } else if (!text.ends_with('\n')) {
    text += '\n';
  }
  return {.values = {std::move(text)}, .origin = name, .contents = graph};
}

void read_graph(Setting& setting, const fs::path& folder) {
  const std::string& value = setting.values.front();
  if (value.find('\n') != std::string::npos) {
    setting.contents = std::make_shared<const ImportedGraph>(parse_graph(value, setting.origin));
    return;
  }
  const fs::path path = folder / value;
  setting = at_place(setting.origin, [&] { return graph_setting(read_table_file(path), path); });
}

}  // namespace podsim
