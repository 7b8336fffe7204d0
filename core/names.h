// Names as users type them: case, '-' and '_' do not matter, and a miss suggests the nearest match.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace podsim {

using Names = std::vector<std::string_view>;

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

/// The user's text in quotes for a message: shortened, and with control characters made visible.
std::string quote(std::string_view text);

/// The text with control characters made visible, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// Whether it is valid UTF-8 without control characters.
bool is_plain_text(std::string_view text);

/// "a, b or c".
std::string list_choices(const std::vector<std::string>& choices);

std::optional<std::size_t> find_name(std::string_view name, const Names& known);

/// The known name that a slip would most likely turn into `name`, if any is close.
std::optional<std::string_view> nearest_name(std::string_view name, const Names& known);

/// The index of `name`, or an InputError about an unknown `what`.
std::size_t require_name(std::string_view name, const Names& known, std::string_view what);

/// The `name` member of each entry of a registry.
template <typename Registry>
Names names_of(const Registry& registry) {
  Names names;
  for (const auto& entry : registry) names.emplace_back(entry.name);
  return names;
}

}  // namespace podsim
