#include "settings/values.h"

#include <algorithm>
#include <cctype>

#include "core/error.h"
#include "core/limits.h"
#include "core/quantity.h"
#include "topology/fault.h"
#include "topology/shape.h"

namespace podsim {
namespace {

double magnitude(ValueType type, std::string_view text) {
  switch (type) {
    case ValueType::count:
      return static_cast<double>(parse_count(text));
    case ValueType::size:
      return parse_bytes(text).real();
    case ValueType::rate:
      return parse_bandwidth(text).bytes_per_second;
    case ValueType::time:
      return parse_time(text).seconds();
    case ValueType::duration:
      return parse_duration(text);
    default:
      return parse_number(text);
  }
}

void check_magnitude(const Key& key, std::string_view text) {
  const double value = magnitude(key.type, text);
  if (!key.least.empty() && value < magnitude(key.type, key.least)) {
    throw InputError("{} is too small; the least allowed is {}", quote(text), key.least);
  }
  if (!key.most.empty() && value > magnitude(key.type, key.most)) {
    if (key.value_name.ends_with('%'))
      throw InputError("{} is more than 100%; write a percentage with its sign, such as 3%", quote(text));
    throw InputError("{} is past the limit of {}", quote(text), key.most);
  }
}

/// "2T" and "300B", as tables print a count of tokens, become plain numbers.
std::string without_prefix(std::string_view text) {
  const std::size_t prefix = std::string_view("KMBT").find(text.back());
  const std::string_view figure = text.substr(0, text.size() - 1);
  if (prefix == std::string_view::npos || figure.empty() ||
      figure.find_first_not_of("0123456789.") != std::string_view::npos)
    return std::string(text);
  return fmt::format("{}e{}", figure, 3 * (prefix + 1));
}

std::string checked_choice(const Key& key, std::string_view text) {
  const Names choices = choices_of(key);
  return std::string(choices[require_name(text, choices, key.name.substr(key.name.find('.') + 1))]);
}

/// Returns one value in the spelling in which it is kept, or throws an InputError.
std::string checked(const Key& key, std::string_view text) {
  if (text.empty() && key.name != "description") throw InputError("a value is empty");
  if (key.type == ValueType::number && (key.most == "1" || key.most == "0.1") && text.ends_with('%')) {
    const std::string share = fmt::format("{:.12g}", parse_number(text.substr(0, text.size() - 1)) / 100);
    return checked(key, share);
  }
  if (key.takes_prefix && without_prefix(text) != text) return checked(key, without_prefix(text));
  switch (key.type) {
    case ValueType::text:
      if (key.scope == Scope::system && key.name != "graph" && key.name != "scale_out.circuits" &&
          !is_plain_text(text)) {
        throw InputError("{} must be one line of UTF-8 text", quote(text));
      }
      return std::string(text);
    case ValueType::choice:
      return checked_choice(key, text);
    case ValueType::tables:
      throw InputError("cannot be given here; write each under a heading [[{}]] in a study file", key.name);
    case ValueType::flag:
      return parse_flag(text) ? "true" : "false";
    case ValueType::fault:
      return parse_fault(text).text;
    case ValueType::shape:
      return format_shape(parse_shape(text));
    default:
      check_magnitude(key, text);
      return std::string(text);
  }
}

void add_range(const Key& key, std::string_view text, std::vector<std::string>& values) {
  const auto ends = split(text, "..");
  if (ends.size() != 2 || ends[0].empty() || ends[1].empty()) {
    throw InputError("{} is not a range; write its two ends, such as 8..1024 or 1KiB..8GiB", quote(text));
  }
  const auto whole = [&](std::string_view end) {
    check_magnitude(key, end);
    return key.type == ValueType::size ? parse_bytes(end).count : parse_count(end);
  };
  const std::uint64_t first = whole(ends[0]);
  const std::uint64_t last = whole(ends[1]);
  if (first == 0 || first > last) {
    throw InputError("{} cannot be reached by doubling; start at 1 or more, and end no lower", quote(text));
  }
  for (std::uint64_t value = first; value <= last; value *= 2) {
    values.push_back(key.type == ValueType::size ? format_bytes({value}) : std::to_string(value));
  }
}

/// "1,024" would otherwise be read as the list 1 and 24.
void refuse_thousands(std::string_view text, std::string_view item) {
  if (item.size() > 1 && item[0] == '0' && std::isdigit(static_cast<unsigned char>(item[1])) != 0) {
    throw InputError("{} is ambiguous, since commas separate the values of a list; leave out thousands separators",
                     quote(text));
  }
}

void add_values(const Key& key, std::string_view text, std::vector<std::string>& values) {
  // A text of several lines is a file's own.
  if (key.type == ValueType::text && (!key.commas_separate || text.find('\n') != std::string_view::npos)) {
    values.push_back(checked(key, text));
    return;
  }
  const auto items = split(text, ",");
  for (std::size_t index = 1; index < items.size(); ++index) refuse_thousands(text, items[index]);
  for (const std::string_view item : items) {
    if ((key.type == ValueType::count || key.type == ValueType::size) && item.find("..") != std::string_view::npos) {
      add_range(key, item, values);
    } else {
      values.push_back(checked(key, item));
    }
    if (values.size() > limits::rows) {
      throw InputError("the list is past the limit of {} rows", format_count(limits::rows));
    }
  }
}

}  // namespace

Setting make_setting(const Key& key, const std::vector<std::string>& written, std::string origin) {
  Setting setting{.origin = std::move(origin)};
  at_place(setting.origin, [&] {
    for (const std::string& text : written) add_values(key, text, setting.values);
    if (setting.values.empty() && key.arity != Arity::list) {
      throw InputError("the list is empty; give at least one value");
    }
    if (setting.values.size() > 1 && key.arity == Arity::single) {
      throw InputError("takes one value, not a list of {}", setting.values.size());
    }
  });
  if (key.name == "algorithm" && std::ranges::count(setting.values, "all") > 0) {
    std::erase(setting.values, "all");
    for (const std::string_view name : key.registered_choices()) {
      if (std::ranges::count(setting.values, name) == 0) setting.values.emplace_back(name);
    }
    setting.where_possible = true;
  }
  return setting;
}

}  // namespace podsim
