#include "core/files/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/units.h"

namespace podsim {
namespace {

std::string read_bytes(const std::filesystem::path& path, std::size_t limit, std::string_view what) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && text.size() <= limit) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
  }
  if (text.size() > limit)
    throw InputError("{} is past the limit of {} for {}", quote(path.string()), format_bytes({limit}), what);
  if (!file.eof()) throw InputError("cannot read {}: {}", quote(path.string()), system_error_text());
  return text;
}

/// Converts UTF-16 with a byte-order mark, as spreadsheets save "Unicode text", to UTF-8, and leaves other text alone.
/// A table needs nothing past Latin-1, so other characters become '?'.
std::string utf16_to_utf8(std::string bytes) {
  const bool little = bytes.starts_with("\xff\xfe");
  if (!little && !bytes.starts_with("\xfe\xff")) return bytes;
  std::string text;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const auto letter =
        static_cast<unsigned char>(bytes[at + (little ? 1 : 0)] == 0 ? bytes[at + (little ? 0 : 1)] : '?');
    if (letter >= 0x80) text += static_cast<char>(0xc0 | letter >> 6);
    text += static_cast<char>(letter < 0x80 ? letter : letter & 0xbf);
  }
  return text;
}

/// Refuses binary files, and strips a UTF-8 byte-order mark.
std::string checked_text(std::string text, const std::filesystem::path& path) {
  const std::string name = quote(path.string());
  if (text.starts_with("\x89HDF")) throw InputError("{} is a results file; print it with `podsim show`", name);
  if (text.starts_with("PK\x03\x04"))
    throw InputError("{} is a workbook or an archive; save it as CSV or plain text", name);
  if (text.find('\0') != std::string::npos) throw InputError("{} is UTF-16 or not text at all; save it as UTF-8", name);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

}  // namespace

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string system_error_text() { return std::generic_category().message(errno); }

std::string read_text_file(const std::filesystem::path& path) {
  return checked_text(read_bytes(path, limits::file_bytes, "a configuration file"), path);
}

std::string read_table_file(const std::filesystem::path& path) {
  std::string text = checked_text(utf16_to_utf8(read_bytes(path, limits::table_bytes, "a table")), path);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace podsim
