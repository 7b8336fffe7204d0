#pragma once

#include <filesystem>
#include <string>

namespace podsim {

/// A configuration file's text, without a byte-order mark. Throws an InputError if it is unreadable, too large or not
/// in an 8-bit encoding.
std::string read_text_file(const std::filesystem::path& path);

/// The same for a table, which may be larger, and may be in UTF-16 or end its lines with CR alone.
std::string read_table_file(const std::filesystem::path& path);

bool is_present(const std::filesystem::path& path);

/// What the last failed system call reported.
std::string system_error_text();

}  // namespace podsim
