#include "io/text_file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim {

bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string system_error_text() { return std::generic_category().message(errno); }

std::string read_text_file(const std::filesystem::path& path) {
  const std::string name = quote(path.string());
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && text.size() <= limits::file_bytes) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
  }
  if (text.size() > limits::file_bytes) {
    throw InputError("{} is past the limit of 16 MiB for a configuration file", name);
  }
  if (!file.eof()) throw InputError("cannot read {}: {}", name, system_error_text());

  if (text.starts_with("\x89HDF")) throw InputError("{} is a results file; print it with `podsim show`", name);
  if (text.find('\0') != std::string::npos) throw InputError("{} is UTF-16 or not text at all; save it as UTF-8", name);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

}  // namespace podsim
