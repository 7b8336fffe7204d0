#include "workloads/chakra/chakra_files.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <string>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/names.h"

namespace podsim::chakra {
namespace {

namespace fs = std::filesystem;

/// The parts of a file name PREFIX.RANK.et, or of PREFIX.et.
struct TraceName {
  std::string prefix;
  std::optional<std::uint32_t> rank;
};

std::optional<TraceName> parse_name(std::string name) {
  if (lower_case(name).ends_with(".gz")) name.resize(name.size() - 3);
  if (!lower_case(name).ends_with(".et")) return std::nullopt;
  name.resize(name.size() - 3);
  const std::size_t dot = name.rfind('.');
  std::uint32_t rank = 0;
  const char* end = name.data() + name.size();
  const auto result = std::from_chars(name.data() + (dot + 1), end, rank);
  if (dot == std::string::npos || result.ec != std::errc() || result.ptr != end) return TraceName{name};
  return TraceName{name.substr(0, dot), rank};
}

/// Lists a folder's file names in sorted order, so that a plain file comes before its gzipped copy.
std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end; entry.increment(error))
    names.push_back(entry->path().filename().string());
  // An archive made on macOS leaves a hidden "._" file beside each real one.
  std::erase_if(names, [](const std::string& name) { return name.starts_with("._"); });
  std::ranges::sort(names);
  return names;
}

using ByRank = std::map<std::uint32_t, fs::path>;

/// Returns the trace files in a folder, by prefix.
std::map<std::string, ByRank> traces_in(const fs::path& folder) {
  std::map<std::string, ByRank> traces;
  for (const std::string& name : names_in(folder)) {
    if (const auto parsed = parse_name(name))
      traces[parsed->prefix].try_emplace(parsed->rank.value_or(0), folder / name);
  }
  return traces;
}

ChakraFiles require_all_ranks(const fs::path& prefix, const ByRank& found) {
  ChakraFiles files{prefix};
  for (const auto& entry : found) {
    if (entry.first != files.by_rank.size()) {
      throw InputError("there is {} but no {}; a trace has a file for every rank from 0, or for rank 0 alone",
                       printable(entry.second.string()),
                       printable(fmt::format("{}.{}.et", prefix.string(), files.by_rank.size())));
    }
    files.by_rank.push_back(entry.second);
  }
  return files;
}

ChakraFiles only_trace_in(const fs::path& folder) {
  const auto traces = traces_in(folder);
  if (traces.size() == 1) return require_all_ranks(folder / traces.begin()->first, traces.begin()->second);
  if (traces.empty())
    throw InputError(
        "the folder {} holds no Chakra trace, whose files are PREFIX.RANK.et; Chakra's converter makes "
        "them from PyTorch's traces",
        printable(folder.string()));
  throw InputError(
      "the folder {} holds {} traces; if its files are the ranks of one, rename them to PREFIX.RANK.et, and otherwise "
      "name one by its prefix, such as {}",
      printable(folder.string()), traces.size(), printable((folder / traces.begin()->first).string()));
}

}  // namespace

std::optional<ChakraFiles> find_chakra_files(const fs::path& path) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  std::string prefix = path.filename().string();
  if (!is_folder && is_present(path)) {
    const auto name = parse_name(prefix);
    if (!name) return std::nullopt;
    if (!name->rank) return ChakraFiles{path.parent_path() / name->prefix, {path}};
    prefix = name->prefix;
  } else if (!is_folder && prefix.ends_with('.')) {
    prefix.pop_back();  // as a shell completes it
  }
  const auto beside = traces_in(path.parent_path());
  if (const auto found = beside.find(prefix); found != beside.end() && (!is_folder || traces_in(path).empty()))
    return require_all_ranks(path.parent_path() / prefix, found->second);
  return is_folder ? std::optional(only_trace_in(path)) : std::nullopt;
}

std::optional<fs::path> find_group_file(const ChakraFiles& files) {
  if (fs::path own = files.prefix.string() + ".json"; is_present(own)) return own;
  for (const std::string& name : names_in(files.prefix.parent_path())) {
    if (name.starts_with("comm_group") && name.ends_with(".json")) return files.prefix.parent_path() / name;
  }
  return std::nullopt;
}

}  // namespace podsim::chakra
