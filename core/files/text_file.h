// Reads whole text files, with limits on their size and clear errors for files that are not text.
#pragma once

#include <filesystem>
#include <string>

namespace podsim {

/// Returns a configuration file's text, without a byte-order mark. UTF-16 becomes UTF-8, and line ends of CR alone
/// become LF. Throws an InputError if the file is unreadable, too large or not text.
std::string read_text_file(const std::filesystem::path& path);

/// Like read_text_file, for a table. A table may be larger.
std::string read_table_file(const std::filesystem::path& path);

/// Returns whether `path` exists. A path that cannot be examined counts as absent.
bool is_present(const std::filesystem::path& path);

/// Returns the message for `errno`, which the last failed system call set.
std::string system_error_text();

}  // namespace podsim
