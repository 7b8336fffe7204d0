// The entry point, and the only place where an exception becomes an exit status.
#include <csignal>
#include <iostream>
#include <span>

#include <malloc.h>

#include "cli/command_table.h"
#include "cli/parser.h"
#include "core/error.h"
#include "core/names.h"
#include "sweep/distributed/communicator.h"
#include "sweep/distributed/launch.h"

namespace podsim {
namespace {

constexpr int could_not_finish = 1;
constexpr int bad_input = 2;

using Arguments = std::span<const char* const>;

struct Ending {
  int status = 0;
  std::string message;  // empty unless it ended early
};

template <typename Action>
Ending ending_of(const Action& action) {
  try {
    return {action()};
  } catch (const InputError& error) {
    return {bad_input, error.what()};
  } catch (const RunError& error) {
    return {could_not_finish, error.what()};
  } catch (const Interrupted&) {
    return {interrupted_status, "interrupted"};
  } catch (const std::bad_alloc&) {
    return {could_not_finish, "out of memory; try fewer ranks, or the flow engine"};
  } catch (const std::exception& error) {
    return {could_not_finish, std::string("internal error: ") + error.what()};
  }
}

int tell(const Ending& ending) {
  if (!ending.message.empty()) std::cerr << "podsim: " + ending.message + '\n';
  return ending.status;
}

int run(const Invocation& invocation) {
  Console console;
  const int status =
      commands()[require_name(invocation.command, names_of(commands()), "command")].run(invocation, console);
  if (!std::cout.flush()) throw RunError("cannot write to standard output");
  return status;
}

/// What goes wrong is the leader's to tell.
int work(const Invocation& invocation, Communicator& communicator) {
  std::cerr.setstate(std::ios::failbit);
  const Ending ending = ending_of([&] {
    communicator.await_start();
    return run(invocation);
  });
  std::cerr.clear();
  if (ending.status == bad_input) communicator.send(0, MessageKind::refused, ending.message);
  if (ending.status == could_not_finish) communicator.send(0, MessageKind::failed, ending.message);
  if (ending.status == interrupted_status) communicator.send(0, MessageKind::interrupted, ending.message);
  return 0;
}

int run_together(Arguments arguments, Invocation invocation, const Launch& launch) {
  Communicator communicator(open_channel(launch));
  invocation.communicator = &communicator;
  std::string command_line;
  for (const char* word : arguments.subspan(1)) (command_line += word) += '\0';
  const int status = tell(ending_of([&] {
    communicator.check_command_lines(command_line);
    return communicator.is_leader() ? run(invocation) : work(invocation, communicator);
  }));
  std::cout.flush();
  communicator.leave();
  return status;
}

/// A launcher kills the rest when one process fails, which could be before the first has said why. So of processes that
/// all meet the same bad input, only the first fails.
template <typename Action>
int refusing_once(const Launch& launch, const Action& action) {
  try {
    return action();
  } catch (const InputError&) {
    if (launch.rank == 0) throw;
    return 0;
  }
}

/// Runs the command line. Under a launcher, only the commands that run sweeps start MPI.
int dispatch(Arguments arguments, const std::optional<Launch>& launch) {
  const auto invocation = parse_command_line(static_cast<int>(arguments.size()), arguments.data());
  if (!invocation) return 0;
  if (!launch) return run(*invocation);
  const bool runs_sweeps = find_name(invocation->command, {"run", "scale", "replay", "train"}).has_value();
  if (launch->announces_mpi) {
    if (!runs_sweeps) return launch->rank == 0 ? run(*invocation) : 0;
    return run_together(arguments, *invocation, *launch);
  }
  try {
    Invocation alone = *invocation;
    alone.defers_mpi = true;
    return run(alone);
  } catch (const SweepNeedsMpi&) {
    return refusing_once(*launch, [&] { return run_together(arguments, *invocation, *launch); });
  }
}

/// Has glibc keep freed blocks from the start, as it learns to do in a long run. Memory that goes back to the kernel
/// costs a page fault for each page when it is next used.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

}  // namespace
}  // namespace podsim

int main(int argc, char** argv) {
  using namespace podsim;
  // A write past a file size limit then fails like any other, and leaves no draft behind.
  std::signal(SIGXFSZ, SIG_IGN);
  keep_freed_memory();
  const Arguments arguments(argv, argc);
  const auto launch = find_launch();
  const auto command = [&] { return dispatch(arguments, launch); };
  return tell(ending_of([&] { return launch && launch->announces_mpi ? refusing_once(*launch, command) : command(); }));
}
