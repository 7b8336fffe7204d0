// A file of length-prefixed records, plain or gzipped, of which only one is in memory at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace podsim {

/// Throws an InputError, without the file's name, if the file is unreadable, cut short or past a limit.
class RecordStream {
 public:
  explicit RecordStream(const std::filesystem::path& path);

  /// It stays valid until the next call.
  std::optional<std::string_view> next();

  /// The first bytes of the unpacked file, which tell what else it may be.
  std::string_view first_bytes() const { return first_bytes_; }

 private:
  /// Tries to have that many bytes peek, and returns those that there are.
  std::string_view peek(std::size_t bytes);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::uint64_t unpacked_ = 0;
  std::string first_bytes_;
};

}  // namespace podsim
