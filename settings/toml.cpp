#include "settings/toml.h"

#include <algorithm>
#include <optional>
#include <sstream>

#include <toml++/toml.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/quantity.h"
#include "settings/point.h"
#include "settings/values.h"

namespace podsim {
namespace {

/// Returns where the TOML string that opens at `start` ends.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char mark = text[start];
  const std::string closer(text.substr(start, 3) == std::string(3, mark) ? 3 : 1, mark);
  std::size_t at = start + closer.size();
  while (at < text.size() && text.substr(at, closer.size()) != closer) at += mark == '"' && text[at] == '\\' ? 2 : 1;
  at += closer.size();
  while (closer.size() == 3 && at < text.size() && text[at] == mark) ++at;
  return at;
}

/// The parser recurses once for each bracket and each dot of a key, so deep nesting must be refused before it runs.
void check_nesting(std::string_view text, std::string_view source) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'' || letter == '#') {
      at = letter == '#' ? text.find('\n', at) : end_of_string(text, at);
      continue;
    }
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') brackets = std::max(0, brackets - 1);
    if (letter == '.') ++dots;
    if (letter == '\n' || letter == ',' || letter == '=') dots = 0;
    if (brackets + dots > limits::nesting) {
      throw InputError("{}:{}: past the limit of {} levels of nesting", source,
                       std::ranges::count(text.substr(0, at), '\n') + 1, limits::nesting);
    }
    ++at;
  }
}

std::string_view hint_for(std::string_view text, std::string_view line) {
  if (text.find('\n') == std::string_view::npos && trim(text).find('\r') != std::string_view::npos) {
    return "; end lines with LF or CRLF, not CR alone";
  }
  for (const std::string_view typographic : {"“", "”", "‘", "’", "„"}) {
    if (line.find(typographic) != std::string_view::npos) return "; use plain quotes (\"), not typographic ones";
  }
  if (line.find("\u00a0") != std::string_view::npos) return "; the line has a no-break space";
  if (line.find('=') != std::string_view::npos && line.find_first_of("\"'") == std::string_view::npos) {
    return "; names, and numbers with units, need quotes";
  }
  return "";
}

toml::table parse_syntax(std::string_view text, std::string_view source) {
  check_nesting(text, source);
  const auto lines = [&] { return split(text, "\n"); };
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::string reason = printable(error.description());
    if (lower_case(reason).find("utf-8") != std::string::npos) {
      throw InputError("{}: is not UTF-8 text; save it as UTF-8", source);
    }
    const std::size_t number = std::clamp<std::size_t>(error.source().begin.line, 1, lines().size());
    const std::string_view line = lines()[number - 1];
    throw InputError("{}:{}: {} is not valid TOML ({}){}", source, number, quote(line), reason, hint_for(text, line));
  }
}

std::string scalar_text(const toml::node& node, std::string_view origin) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  throw InputError("{}: expected text, a number, true or false, or a flat list of those", origin);
}

/// Turns the tables of one TOML text into settings.
class TableReader {
 public:
  TableReader(std::string_view source, const KeyTable& keys) : source_(source), keys_(keys) {}

  /// Adds the keys of `table`, and of the tables inside it, with `prefix` before their names.
  void add_table(const toml::table& table, const std::string& prefix, Settings& settings) const {
    for (const auto& entry : table) {
      const std::string name = prefix + std::string(entry.first.str());
      const auto* inner = entry.second.as_table();
      if (inner == nullptr || (inner->empty() && !find_name(name, {"chip", "scale_up", "scale_out", "library"}))) {
        add_setting(name, entry.second, settings);
      } else {
        add_table(*inner, name + ".", settings);
      }
    }
  }

  /// Takes [[mix]] and [[phase]] out of `table`.
  OcsTables take_ocs_tables(toml::table& table) const {
    OcsTables tables{take_mix(table), {}};
    for (toml::node& phase : take_list(table, "phase")) {
      std::vector<Entry> mix = take_mix(*phase.as_table());
      tables.phases.push_back(
          {read_ocs_entry(*phase.as_table(), {"name", "shape", "twist", "repeats"}), std::move(mix)});
    }
    return tables;
  }

  /// Takes the tables of a key such as `job` out of `table`. The setting's values are the tables' names, so that a
  /// sweep has a row for each.
  void take_tables(const Key& key, toml::table& table, Settings& settings) const {
    std::vector<Entry> entries;
    Setting setting;
    for (const toml::node& node : take_list(table, key.name)) {
      Entry& entry = entries.emplace_back(read_entry(*node.as_table(), choices_of(key)));
      const Setting numbered{{fmt::format("{}{}", key.name, entries.size() - 1)}};
      const std::string name = entry.settings.try_emplace("name", numbered).first->second.values.front();
      if (std::ranges::count(setting.values, name) > 0)
        throw InputError("{}: another {} is named {}", entry.origin, key.name, quote(name));
      if (const std::uint64_t most = parse_count(key.most); entries.size() > most)
        throw InputError("{}: past the limit of {} {}s", entry.origin, format_count(most), key.name);
      setting.values.push_back(name);
    }
    if (entries.empty()) return;
    setting.origin = fmt::format("{}: [[{}]]", entries.front().origin, key.name);
    setting.contents = std::make_shared<const EntryList>(std::move(entries));
    settings.emplace(key.name, std::move(setting));
  }

 private:
  std::string place_of(const toml::node& node) const { return fmt::format("{}:{}", source_, node.source().begin.line); }

  void add_setting(const std::string& name, const toml::node& node, Settings& settings) const {
    const std::string place = place_of(node);
    const Key& key = *at_place(place, [&] { return &keys_.require(name); });
    const std::string origin = fmt::format("{}: {}", place, key.name);
    if (key.name == "jobs" && node.is_array_of_tables())
      throw InputError("{}: names a log for `podsim ocs operate`; did you mean [[job]]?", origin);
    std::vector<std::string> written;
    if (const auto* list = node.as_array()) {
      for (const toml::node& element : *list) written.push_back(scalar_text(element, origin));
    } else {
      written.push_back(scalar_text(node, origin));
    }
    const auto entry = settings.emplace(key.name, make_setting(key, written, origin));
    if (!entry.second) throw InputError("{}: also set at {}; keep one", origin, entry.first->second.origin);
  }

  /// Takes the list of tables [[name]] out of `table`. Returns an empty list if there is none.
  toml::array take_list(toml::table& table, std::string_view name) const {
    for (auto entry = table.begin(); entry != table.end(); ++entry) {
      if (!find_name(entry->first.str(), {name})) continue;
      if (!entry->second.is_array_of_tables())
        throw InputError("{}: write each {} under a heading in double brackets", place_of(entry->second), name);
      toml::array list = std::move(*entry->second.as_array());
      table.erase(entry);
      return list;
    }
    return {};
  }

  Entry read_entry(const toml::table& table, const Names& allowed) const {
    Entry entry{{}, place_of(table)};
    for (const auto& item : table) {
      const std::string place = place_of(item.second);
      const std::string name(allowed[at_place(place, [&] { return require_name(item.first.str(), allowed, "key"); })]);
      add_setting(name, item.second, entry.settings);
      if (entry.settings.at(name).values.size() > 1) {
        throw InputError("{}: {}: takes one value here, not a list", place, name);
      }
    }
    return entry;
  }

  /// Reads a table that may have the keys of a collective, and those that are `allowed`.
  Entry read_ocs_entry(const toml::table& table, Names allowed) const {
    allowed.insert(allowed.end(), {"collective", "size", "algorithm", "group_size", "group_stride"});
    return read_entry(table, allowed);
  }

  std::vector<Entry> take_mix(toml::table& table) const {
    std::vector<Entry> mix;
    for (const toml::node& entry : take_list(table, "mix"))
      mix.push_back(read_ocs_entry(*entry.as_table(), {"weight"}));
    return mix;
  }

  std::string_view source_;
  const KeyTable& keys_;
};

void append_value(toml::array& values, ValueType type, const std::string& text) {
  switch (type) {
    case ValueType::flag:
      values.push_back(parse_flag(text));
      break;
    case ValueType::count:
      values.push_back(static_cast<std::int64_t>(parse_count(text)));
      break;
    case ValueType::number:
      values.push_back(parse_number(text));
      break;
    default:
      values.push_back(text);
  }
}

toml::table toml_table_of(const Settings& settings, const KeyTable& keys) {
  toml::table root;
  for (const auto& entry : settings) {
    const Key& key = keys.at(entry.first);
    const auto path = split(key.name, ".");
    toml::table* table = &root;
    for (const std::string_view name : std::span(path).first(path.size() - 1)) {
      table = table->emplace<toml::table>(name).first->second.as_table();
    }
    toml::array values;
    if (key.type == ValueType::tables) {
      const auto list = Point(settings).contents<EntryList>(key.name);
      for (const Entry& listed : list->entries) values.push_back(toml_table_of(listed.settings, keys));
    } else {
      for (const std::string& text : entry.second.values) append_value(values, key.type, text);
    }
    if (key.arity == Arity::list || key.type == ValueType::tables || values.size() != 1) {
      table->insert_or_assign(path.back(), std::move(values));
    } else {
      table->insert_or_assign(path.back(), values.front());
    }
  }
  return root;
}

}  // namespace

Settings parse_toml(std::string_view text, std::string_view source, const KeyTable& keys, OcsTables* ocs_tables) {
  toml::table table = parse_syntax(text, source);
  // A newer file may well have keys that are unknown here, so its version is the more useful complaint.
  const std::int64_t version = table["format_version"].value_or(std::int64_t{0});
  if (std::cmp_greater(version, toml_format_version)) {
    throw InputError("{}: format_version is {}, but this podsim reads up to {}; upgrade podsim", source, version,
                     toml_format_version);
  }

  const TableReader reader(source, keys);
  if (ocs_tables != nullptr) *ocs_tables = reader.take_ocs_tables(table);
  Settings settings;
  for (const Key& key : keys) {
    if (key.type == ValueType::tables) reader.take_tables(key, table, settings);
  }
  reader.add_table(table, "", settings);
  for (const auto& entry : settings) {
    if (keys.at(entry.first).scope == Scope::entry) {
      throw InputError("{}: belongs under a [[mix]], [[phase]] or [[job]] heading", entry.second.origin);
    }
  }
  return settings;
}

std::string format_toml(const Settings& settings, const KeyTable& keys) {
  toml::table root = toml_table_of(settings, keys);
  root.insert("format_version", static_cast<std::int64_t>(toml_format_version));
  std::ostringstream text;
  text << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

}  // namespace podsim
