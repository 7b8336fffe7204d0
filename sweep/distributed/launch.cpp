#include "sweep/distributed/launch.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include <dlfcn.h>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/names.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<int> number_in(const char* name) {
  const std::string_view text = variable(name);
  int number = 0;
  const bool is_number = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_number ? std::optional(number) : std::nullopt;
}

[[noreturn]] void refuse(std::string_view reason) {
  throw InputError("started by mpirun or srun, but {}. Run one process instead; or, {}", reason, how_to_run_apart);
}

/// Finds the plugin beside the executable, as in a build folder, or in the installation's lib/podsim.
fs::path find_plugin() {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& place : {folder, folder.parent_path() / "lib" / "podsim"}) {
    if (place.is_absolute() && is_present(place / "podsim-mpi.so")) return place / "podsim-mpi.so";
  }
  refuse("this podsim has no MPI support; build it where MPI is installed, or install the package podsim-mpi");
}

}  // namespace

std::optional<Launch> find_launch() {
  if (find_name(variable("PODSIM_MPI"), {"off", "0", "false", "no"})) return std::nullopt;
  // Open MPI, MPICH and srun. The innermost launcher comes first, and sbatch by itself sets no step's size.
  constexpr std::array launchers{std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
                                 std::pair("PMI_RANK", "PMI_SIZE"), std::pair("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")};
  const bool announces_mpi = number_in("OMPI_COMM_WORLD_RANK") || number_in("PMI_RANK") || number_in("PMIX_RANK");
  for (const auto& names : launchers) {
    const auto rank = number_in(names.first);
    const auto size = number_in(names.second);
    if (rank && size) return *size > 1 ? std::optional(Launch{*rank, *size, announces_mpi}) : std::nullopt;
  }
  const auto rank = number_in("PMIX_RANK");
  return rank ? std::optional(Launch{*rank}) : std::nullopt;
}

std::unique_ptr<MessageChannel> open_channel(const Launch& launch) {
  // Open MPI's own plugins look for its symbols among the global ones.
  void* plugin = ::dlopen(find_plugin().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry_point = plugin == nullptr ? nullptr : ::dlsym(plugin, open_channel_name);
  if (entry_point == nullptr) refuse(fmt::format("MPI cannot be loaded ({})", ::dlerror()));
  std::unique_ptr<MessageChannel> channel(reinterpret_cast<OpenChannel>(entry_point)());
  if (launch.size != 0 && channel->size() != launch.size) {
    const int joined = channel->size();
    channel->finish();
    refuse(
        fmt::format("MPI joined {} of the {} processes; use the mpirun that podsim was built with, or srun --mpi=pmix",
                    joined, launch.size));
  }
  return channel;
}

}  // namespace podsim
