#include "core/files/table_formats.h"

#include <nlohmann/json.hpp>

#include "core/version.h"

namespace podsim {
namespace {

std::string json_value(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return json_string(*text);
  const std::string text = to_text(cell);
  if (text.empty()) return "null";
  // So that readers give a column one type, whatever its values.
  const bool looks_whole =
      std::holds_alternative<double>(cell) && text.find_first_not_of("-0123456789") == std::string::npos;
  return looks_whole ? text + ".0" : text;
}

std::string csv_value(const Cell& cell) {
  std::string text = to_text(cell);
  if (!std::holds_alternative<std::string>(cell)) return text;
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted(1, '"');
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void write_json(std::ostream& out, const Table& table, std::span<const std::string> warnings,
                const std::optional<std::string>& failure) {
  std::vector<std::string> names;
  for (const Column& column : table.columns()) names.push_back(json_string(column.name));
  out << "{\"podsim_version\": " << json_string(version()) << ", \"results\": [";
  for (std::size_t row = 0; row < table.rows(); ++row) {
    out << (row == 0 ? "\n  {" : ",\n  {");
    for (std::size_t index = 0; index < names.size(); ++index) {
      out << (index == 0 ? "" : ", ") << names[index] << ": " << json_value(table.columns()[index].cells[row]);
    }
    out << '}';
  }
  out << "\n]";
  for (std::size_t index = 0; index < warnings.size(); ++index)
    out << (index == 0 ? ", \"warnings\": [\n  " : ",\n  ") << json_string(warnings[index]);
  if (!warnings.empty()) out << "\n]";
  if (failure) out << ", \"failure\": " << json_string(*failure);
  out << "}\n";
}

void write_csv(std::ostream& out, const Table& table) {
  const auto write_line = [&](const auto& cell_of) {
    for (const Column& column : table.columns()) {
      out << csv_value(cell_of(column)) << (&column == &table.columns().back() ? '\n' : ',');
    }
  };
  write_line([](const Column& column) { return Cell(column.name); });
  for (std::size_t row = 0; row < table.rows(); ++row) {
    write_line([row](const Column& column) { return column.cells[row]; });
  }
}

}  // namespace podsim
