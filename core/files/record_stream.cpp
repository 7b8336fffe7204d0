#include "core/files/record_stream.h"

#include <algorithm>
#include <array>
#include <fstream>

#include <zlib.h>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/limits.h"
#include "core/units.h"

namespace podsim {
namespace {

void require_within_limit(std::uint64_t unpacked) {
  if (unpacked > limits::trace_bytes)
    throw InputError("unpacked, it is past the limit of {} for one rank's trace", format_bytes({limits::trace_bytes}));
}

/// Returns the unpacked size that the file claims, or 0 if it is unknown. A gzip file ends with the unpacked size of
/// its last member, modulo 2^32. A truncated file ends with arbitrary bytes, so a size that deflate cannot reach is
/// ignored.
std::uint64_t declared_size(const std::filesystem::path& path, bool is_gzip) {
  constexpr std::uint64_t best_ratio = 1032;
  std::error_code unknown;
  const std::uint64_t size = std::filesystem::file_size(path, unknown);
  if (unknown) return 0;
  if (!is_gzip) return size;
  std::array<char, 4> bytes{};
  std::ifstream(path, std::ios::binary).seekg(-std::ssize(bytes), std::ios::end).read(bytes.data(), bytes.size());
  std::uint64_t declared = 0;
  for (std::size_t index = bytes.size(); index-- > 0;)
    declared = declared << 8 | static_cast<unsigned char>(bytes[index]);
  return declared <= size * best_ratio ? declared : 0;
}

}  // namespace

RecordStream::RecordStream(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) throw InputError("cannot read it: {}", system_error_text());
  const bool is_gzip = gzdirect(file_.get()) == 0;
  if (const std::uint64_t declared = declared_size(path, is_gzip); is_gzip && declared > limits::trace_bytes) {
    throw InputError("it is cut short, or else unpacks to {} bytes, past the limit of {} for one rank's trace",
                     format_count(declared), format_bytes({limits::trace_bytes}));
  } else {
    require_within_limit(declared);
  }
  first_bytes_ = peek(8);
}

std::string_view RecordStream::peek(std::size_t bytes) {
  if (buffer_.size() - position_ < bytes) {
    constexpr std::size_t block = 1 << 16;
    buffer_.erase(0, std::exchange(position_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(std::max(bytes, block));
    const int got = gzread(file_.get(), &buffer_[kept], static_cast<unsigned>(buffer_.size() - kept));
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) throw InputError("cannot read it: {}", system_error_text());
    if (error != Z_OK || got < 0)
      throw InputError("the gzip data is {}", error == Z_BUF_ERROR ? "cut short" : "damaged");
    buffer_.resize(kept + got);
    require_within_limit(unpacked_ += got);
  }
  return std::string_view(buffer_).substr(position_, bytes);
}

std::optional<std::string_view> RecordStream::next() {
  constexpr std::size_t longest_prefix = 8;
  const std::string_view prefix = peek(longest_prefix);
  if (prefix.empty()) return std::nullopt;
  std::uint64_t length = 0;
  std::size_t used = 0;
  for (bool more = true; more && used < prefix.size(); ++used) {
    const auto byte = static_cast<unsigned char>(prefix[used]);
    length |= std::uint64_t{byte & 0x7fU} << (7 * used);
    more = byte >= 0x80;
    if (more && used + 1 == prefix.size()) throw InputError("its length is cut short or too long");
  }
  if (length > limits::record_bytes) {
    throw InputError("its {} bytes are past the limit of {} for a record", format_count(length),
                     format_bytes({limits::record_bytes}));
  }
  position_ += used;
  const std::string_view record = peek(length);
  if (record.size() < length) throw InputError("the file ends after {} of its {} bytes", record.size(), length);
  position_ += length;
  return record;
}

}  // namespace podsim
