#include <csignal>
#include <iostream>

#include "cli/command_table.h"
#include "cli/parser.h"
#include "core/error.h"
#include "core/names.h"

namespace podsim {
namespace {

constexpr int could_not_finish = 1;
constexpr int bad_input = 2;
constexpr int interrupted = 130;

int run(int argc, const char* const* argv) {
  const auto invocation = parse_command_line(argc, argv);
  if (!invocation) return 0;
  const int status = commands()[require_name(invocation->command, names_of(commands()), "command")].run(*invocation);
  if (!std::cout.flush()) throw RunError("cannot write to standard output");
  return status;
}

int fail(int status, const char* prefix, const char* message) {
  std::cerr << "podsim: " << prefix << message << '\n';
  return status;
}

}  // namespace
}  // namespace podsim

int main(int argc, char** argv) {
  using namespace podsim;
  // A write past a file size limit then fails like any other, and leaves no draft behind.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run(argc, argv);
  } catch (const InputError& error) {
    return fail(bad_input, "", error.what());
  } catch (const RunError& error) {
    return fail(could_not_finish, "", error.what());
  } catch (const Interrupted&) {
    return fail(interrupted, "", "interrupted");
  } catch (const std::bad_alloc&) {
    return fail(could_not_finish, "", "out of memory; try fewer ranks, or the flow engine");
  } catch (const std::exception& error) {
    return fail(could_not_finish, "internal error: ", error.what());
  }
}
