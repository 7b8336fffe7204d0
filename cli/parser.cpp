// CLI11 finds the flags, and hands every value on as text: podsim's own parsers read numbers and units.
#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include "cli/command_table.h"
#include "core/error.h"
#include "core/version.h"
#include "settings/values.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

std::string long_name(const Flag& flag) { return std::string(split(flag.names, ",").back()); }

std::string operand_name(const Command& command) { return std::string(split(command.operand, "...").front()); }

void declare(CLI::App& app, const Command& command) {
  const auto words = split(command.name, " ");
  CLI::App* family = words.size() == 1 ? &app : app.get_subcommand(std::string(words.front()));
  CLI::App* parser = family->add_subcommand(std::string(words.back()), std::string(command.summary));
  parser->footer(std::string(command.examples));
  if (!command.operand.empty()) {
    CLI::Option* operand = parser->add_option(operand_name(command))->description(std::string(command.operand_help));
    if (command.operand.ends_with("...")) operand->expected(1, -1)->allow_extra_args();
  }
  for (const Flag& flag : command.flags) {
    CLI::Option* option = flag.value_name.empty() ? parser->add_flag(flag.names) : parser->add_option(flag.names);
    option->description(flag.help)->type_name(std::string(flag.value_name));
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void add_override(std::string_view text, Settings& settings) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("--set {}: write KEY=VALUE, such as scale_out.oversubscription=4", quote(text));
  }
  const Key& key = *at_place("--set", [&] { return &all_keys().require(trim(text.substr(0, equals))); });
  const std::string origin = fmt::format("--set {}", key.name);
  if (key.scope != Scope::system) {
    throw InputError("{}: this is not a key of a system; use the flag of that name", origin);
  }
  if (!settings.emplace(key.name, make_setting(key, {std::string(text.substr(equals + 1))}, origin)).second) {
    throw InputError("{} is given twice; to sweep it, separate the values with commas", origin);
  }
}

void read_flag(const Flag& flag, const std::vector<std::string>& values, Invocation& invocation) {
  const std::string name = long_name(flag);
  if (flag.use == FlagUse::override) {
    for (const std::string& value : values) add_override(value, invocation.settings);
    return;
  }
  const bool is_repeatable = flag.use == FlagUse::key ? flag.key->arity == Arity::list : flag.use == FlagUse::repeated;
  if (values.size() > 1 && !is_repeatable) {
    throw InputError("{} is given twice; to sweep a value, write a list with commas", name);
  }
  if (flag.use != FlagUse::key) {
    invocation.options[name.substr(2)] = values;
    return;
  }
  invocation.settings.emplace(flag.key->name, make_setting(*flag.key, values, name));
}

[[noreturn]] void refuse_extra(const Command& command, const std::string& word) {
  if (word.ends_with(".toml") && command.operand.empty()) {
    throw InputError("`podsim {}` takes no study file; give a system file as --system {}", command.name, quote(word));
  }
  if (!word.starts_with('-')) {
    throw InputError("unexpected {}; write a list without spaces (8,72), and quote a value that has one ('1 GiB')",
                     quote(word));
  }
  Names flags;
  for (const Flag& flag : command.flags) flags.push_back(split(flag.names, ",").back());
  const std::string flag = word.substr(0, word.find('='));
  const auto nearest = nearest_name(flag, flags);
  throw InputError("unknown flag {}; {}", quote(flag),
                   nearest ? fmt::format("did you mean '{}'?", *nearest)
                           : fmt::format("`podsim {} --help` lists those of this command", command.name));
}

Invocation read_command(const Command& command, const CLI::App& parser) {
  for (const std::string& word : parser.remaining()) {
    if (word != "--") refuse_extra(command, word);
  }
  Invocation invocation{std::string(command.name)};
  if (!command.operand.empty()) {
    invocation.operands = parser.get_option(operand_name(command))->results();
    if (!invocation.operands.empty()) invocation.operand = invocation.operands.front();
  }
  for (const Flag& flag : command.flags) {
    const auto& values = parser.get_option(long_name(flag))->results();
    if (!values.empty()) read_flag(flag, values, invocation);
  }
  return invocation;
}

/// Goes down from `parser` to the command that was given. `prefix` is the words so far.
Invocation read_chosen(const CLI::App& parser, const std::string& prefix) {
  Names names;
  for (const CLI::App* below : parser.get_subcommands({})) names.emplace_back(below->get_name());
  if (names.empty()) {
    return read_command(commands()[require_name(trim(prefix), names_of(commands()), "command")], parser);
  }
  for (const std::string& word : parser.remaining()) {
    if (word.starts_with('-')) {
      throw InputError("{} must come after a command, as in `podsim {}{} {}`", quote(word), prefix, names.front(),
                       printable(word));
    }
    require_name(word, names, "command");
    throw InputError("unexpected {}; give one command", quote(word));
  }
  if (parser.get_subcommands().empty()) {
    throw InputError("a command is needed: {}; `podsim {}--help` has examples",
                     list_choices({names.begin(), names.end()}), prefix);
  }
  const CLI::App& chosen = *parser.get_subcommands().front();
  return read_chosen(chosen, fmt::format("{}{} ", prefix, chosen.get_name()));
}

}  // namespace

std::optional<Invocation> parse_command_line(int argc, const char* const* argv) {
  CLI::App app("podsim: how long collective communication takes on an AI cluster, and what limits it.", "podsim");
  app.allow_extras()->ignore_case()->require_subcommand(0, 1);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);  // it would rewrap the examples
#endif
  app.set_version_flag("--version", fmt::format("podsim {}", version()));
  for (const Command& command : commands()) declare(app, command);
  app.footer(R"(Examples:
  podsim systems
  podsim run --system gb200-nvl72 --collective all-reduce --size 1MiB..1GiB
  podsim run --system tpu-v7 --ranks 9216 --collective all-to-all --size 1GiB -o pod.h5
  podsim scale --system h100 --ranks 8..4096 --size 1GiB --compute 100ms

`podsim COMMAND --help` lists a command's flags.)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}", printable(error.what()));
  }

  return read_chosen(app, "");
}

}  // namespace podsim
