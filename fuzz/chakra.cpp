// Fuzzes the reader of Chakra traces and the building of their programs. An input holds a trace's files with "\n--\n"
// between them. A file after the first that begins with a brace holds the process groups.
#include <cstdlib>
#include <fstream>

#include "core/names.h"
#include "fuzz/target.h"
#include "workloads/chakra/chakra_trace.h"
#include "workloads/chakra/trace_program.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

/// A temporary folder, which the destructor removes.
class Folder {
 public:
  Folder() { ensure(mkdtemp(name_.data()) != nullptr, "cannot make a temporary folder"); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(name_, ignored);
  }

  fs::path prefix() const { return fs::path(name_) / "trace"; }

 private:
  std::string name_ = fs::temp_directory_path() / "podsim-fuzz-XXXXXX";
};

chakra::ChakraFiles write_files(std::string_view input) {
  static const Folder folder;
  chakra::ChakraFiles files{folder.prefix()};
  const std::string groups = folder.prefix().string() + ".json";
  fs::remove(groups);
  for (const std::string_view part : split(input, "\n--\n")) {
    const bool is_groups = part.starts_with('{') && !files.by_rank.empty();
    if (!is_groups) files.by_rank.emplace_back(fmt::format("{}.{}.et", folder.prefix().string(), files.by_rank.size()));
    std::ofstream(is_groups ? fs::path(groups) : files.by_rank.back(), std::ios::binary) << part;
  }
  return files;
}

}  // namespace

void fuzz(std::string_view input) {
  const chakra::ChakraFiles files = write_files(input);
  const auto trace = unless_refused([&] { return chakra::read_chakra_trace(files); });
  if (!trace) return;
  // A trace that was accepted must be able to finish, which program_of ensures.
  const chakra::Communication communication{.program = {{transfer_stage(0, 1, {1})}}, .alone = {1'000'000}};
  const chakra::StageSources sources{std::vector(trace->ranks, delay_stage({0}, {})),
                                     [&](chakra::NodeIndex node) { return trace->nodes[node].duration; },
                                     [&](chakra::NodeIndex) -> const chakra::Communication& { return communication; }};
  program_of(*trace, sources);
}

}  // namespace podsim
