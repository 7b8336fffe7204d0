#include "core/files/text_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include <boost/locale/encoding_utf.hpp>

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

/// Converts UTF-16 with a byte-order mark, as spreadsheets and PowerShell save it, to UTF-8. Leaves other text alone.
std::string utf16_to_utf8(std::string bytes) {
  const bool little = bytes.starts_with("\xff\xfe");
  if (!little && !bytes.starts_with("\xfe\xff")) return bytes;
  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[at + (little ? 1 : 0)]) << 8 |
                                   static_cast<unsigned char>(bytes[at + (little ? 0 : 1)]));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

/// Refuses binary files, strips a UTF-8 byte-order mark, and turns line ends of CR alone into LF.
std::string checked_text(std::string text, const std::filesystem::path& path) {
  const std::string name = quote(path.string());
  if (text.starts_with("\x89HDF")) throw InputError("{} is a results file; print it with `podsim show`", name);
  if (text.starts_with("PK\x03\x04"))
    throw InputError("{} is a workbook or an archive; save it as CSV or plain text", name);
  if (text.starts_with("\x1f\x8b")) throw InputError("{} is compressed with gzip; unpack it first", name);
  if (text.find('\0') != std::string::npos)
    throw InputError("{} is UTF-16 without a byte-order mark, or not text at all; save it as UTF-8", name);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string system_error_text() { return std::generic_category().message(errno); }

std::string read_text_file(const std::filesystem::path& path) {
  return checked_text(utf16_to_utf8(read_bytes(path, limits::file_bytes, "a configuration file")), path);
}

std::string read_table_file(const std::filesystem::path& path) {
  return checked_text(utf16_to_utf8(read_bytes(path, limits::table_bytes, "a table")), path);
}

}  // namespace podsim
