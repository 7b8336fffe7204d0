#include "topology/fault.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/quantity.h"

namespace podsim {
namespace {

std::string without_spaces(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char letter) { return letter == ' ' || letter == '\t'; });
  return packed;
}

std::uint32_t parse_number_of(std::string_view text) {
  const std::uint64_t number = parse_count(text);
  if (number >= limits::ranks) throw InputError("{} is past the limit of {}", quote(text), format_count(limits::ranks));
  return static_cast<std::uint32_t>(number);
}

std::string parse_node(std::string_view text, Fault& fault) {
  const NodeName name = parse_node_name(text);
  fault.names_a_plane |= name.plane.has_value();
  return name.text();
}

// Each of the next three fills in its part of the fault, and returns that part in the standard spelling.
std::string parse_link(std::string_view text, Fault& fault) {
  const auto ends = split(text, "-");
  if (ends.size() != 2) throw InputError("{} is not a link; write its two ends, such as chip0-switch0", quote(text));
  const std::size_t dot = ends[1].find('.');
  fault.one = parse_node(ends[0], fault);
  fault.other = parse_node(ends[1].substr(0, dot), fault);
  if (dot == std::string_view::npos) return fmt::format("{}-{}", fault.one, fault.other);
  fault.parallel = parse_number_of(ends[1].substr(dot + 1));
  return fmt::format("{}-{}.{}", fault.one, fault.other, *fault.parallel);
}

std::string parse_effect(std::string_view text, Fault& fault) {
  const std::size_t at = std::min(text.find('@'), text.size());
  if (at < text.size()) fault.time = parse_time(text.substr(at + 1));
  const std::string effect = lower_case(text.substr(0, at));
  if (effect != "down" && !effect.ends_with('%')) {
    throw InputError("{} is not down, or the capacity left as a percentage, such as 50%", quote(effect));
  }
  fault.capacity = effect == "down" ? 0 : parse_number(effect.substr(0, effect.size() - 1)) / 100;
  if (fault.capacity > 1 || (fault.capacity > 0 && fault.capacity < 1e-4)) {
    throw InputError("{} is not between 0.01% and 100%", quote(effect));
  }
  return effect + without_spaces(text.substr(at));
}

std::string parse_lateness(std::string_view text, Fault& fault) {
  constexpr std::string_view late = "late=";
  if (!lower_case(text).starts_with(late)) throw InputError("a rank can only be late; write rank:7:late=1ms");
  fault.time = parse_time(text.substr(late.size()));
  return fmt::format("{}{}", late, without_spaces(text.substr(late.size())));
}

}  // namespace

std::string NodeName::text() const {
  return plane ? fmt::format("{}{}p{}", role, number, *plane) : fmt::format("{}{}", role, number);
}

NodeName parse_node_name(std::string_view text) {
  const std::string name = lower_case(text);
  const std::size_t digits = std::min(name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), name.size());
  const std::size_t mark = std::min(name.find('p', digits), name.size());
  const std::string number = name.substr(digits, mark - digits);
  const auto is_number = [](const std::string& part) {
    return !part.empty() && part.find_first_not_of("0123456789") == std::string::npos;
  };
  if (digits == 0 || !is_number(number) || (mark < name.size() && !is_number(name.substr(mark + 1)))) {
    throw InputError("{} is not a node's name, such as chip0, switch0, leaf0, spine0 or core0, or leaf0p1 in plane 1",
                     quote(text));
  }
  NodeName parts{name.substr(0, digits), parse_number_of(number)};
  if (mark < name.size()) parts.plane = parse_number_of(name.substr(mark + 1));
  return parts;
}

Fault parse_fault(std::string_view text) {
  const auto parts = split(text, ":");
  if (parts.size() != 3) {
    throw InputError(
        "{} is not a fault; write link:chip0-switch0:50%, link:chip0-chip1:down, switch:spine3:down@2ms or "
        "rank:7:late=1ms",
        quote(text));
  }
  return at_place(quote(text), [&] {
    const Names targets{"link", "switch", "rank"};
    const std::size_t target = require_name(parts[0], targets, "kind of fault");
    Fault fault{.target = static_cast<Fault::Target>(target)};
    std::string subject;
    if (fault.target == Fault::Target::link) subject = parse_link(parts[1], fault);
    if (fault.target == Fault::Target::whole_switch) subject = fault.one = parse_node(parts[1], fault);
    if (fault.target == Fault::Target::rank) subject = std::to_string(fault.rank = parse_number_of(parts[1]));
    const std::string effect = (fault.target == Fault::Target::rank ? parse_lateness : parse_effect)(parts[2], fault);
    fault.text = fmt::format("{}:{}:{}", targets[target], subject, effect);
    return fault;
  });
}

std::string format_fault(const ChipLink& link) { return fmt::format("link:chip{}-chip{}:down", link.one, link.other); }

Direction direction_between(const Lattice& torus, const ChipLink& link) {
  Direction direction = 0;
  while (!torus.has_link(link.one, direction) || torus.step(link.one, direction) != link.other) {
    ensure(++direction < directions, "the chips are not neighbours");
  }
  return direction;
}

}  // namespace podsim
