// The files that destructors would remove, for a process that must exit without running them. Any thread may call these
// functions.
#pragma once

#include <filesystem>

namespace podsim {

/// Says whether `exit_without_unfinished_files` is to remove the file.
void mark_unfinished(const std::filesystem::path& path, bool is_unfinished);

/// Removes the marked files, and ends the process at once.
[[noreturn]] void exit_without_unfinished_files(int status);

}  // namespace podsim
