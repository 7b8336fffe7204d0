// Helpers for text that users type and that messages quote. In names, case, '-' and '_' do not matter, and an unknown
// name is answered with the nearest known one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace podsim {

/// A list of names. The text that they view must outlive the list.
using Names = std::vector<std::string_view>;

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);

/// Splits `text` at each `separator` and trims the parts. Empty parts are kept, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

/// Puts the user's text in quotes for a message, shortened and with control characters escaped.
std::string quote(std::string_view text);

/// Escapes the control characters in `text`, so that printing it cannot drive a terminal.
std::string printable(std::string_view text);

/// Returns whether `text` is valid UTF-8 without control characters.
bool is_plain_text(std::string_view text);

/// Joins the choices for a message: "a, b or c".
std::string list_choices(const std::vector<std::string>& choices);

/// Returns the index of `name` in `known`, or nothing if it is not there.
std::optional<std::size_t> find_name(std::string_view name, const Names& known);

/// Returns the known name of which `name` is most likely a misspelling, or nothing if none is close.
std::optional<std::string_view> nearest_name(std::string_view name, const Names& known);

/// Returns the index of `name` in `known`. Otherwise throws an InputError, "unknown `what`", that lists the choices.
std::size_t require_name(std::string_view name, const Names& known, std::string_view what);

/// Returns the `name` member of each entry of a registry.
template <typename Registry>
Names names_of(const Registry& registry) {
  Names names;
  for (const auto& entry : registry) names.emplace_back(entry.name);
  return names;
}

}  // namespace podsim
