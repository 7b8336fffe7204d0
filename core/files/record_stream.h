// Reads a file of records, each prefixed by its length as a protobuf varint. The file may be gzipped.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace podsim {

/// Yields the records of a file one at a time, without holding the whole file in memory. Throws an InputError, without
/// the file's name, if the file is unreadable, cut short or past a limit.
class RecordStream {
 public:
  explicit RecordStream(const std::filesystem::path& path);

  /// Returns the next record, or nothing at the end of the file. The view stays valid until the next call.
  std::optional<std::string_view> next();

  /// Returns the first few bytes of the unpacked file, by which a caller can recognise a file of another format.
  std::string_view first_bytes() const { return first_bytes_; }

 private:
  /// Returns the next `bytes` bytes without consuming them, or fewer at the end of the file.
  std::string_view peek(std::size_t bytes);

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::size_t position_ = 0;    // of the first unread byte in buffer_
  std::uint64_t unpacked_ = 0;  // bytes read so far, after decompression
  std::string first_bytes_;
};

}  // namespace podsim
