#include "sweep/store/journal.h"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/files/text_file.h"
#include "core/files/unfinished_files.h"
#include "core/limits.h"
#include "core/names.h"
#include "core/units.h"
#include "sweep/store/packing.h"

namespace podsim {
namespace {

constexpr std::string_view first_line = "podsim journal\n";
constexpr std::uint64_t format_version = 1;
constexpr std::uint64_t number_size = 8;
constexpr std::uint64_t frame_size = 2 * number_size;

/// Returns a record's bytes with their length and checksum in front.
std::string framed(const Packer& record) {
  return Packer().number(record.bytes().size()).number(checksum(record.bytes())).bytes() + record.bytes();
}

/// Returns whether `path` still names the file that `descriptor` has open.
bool is_same_file(int descriptor, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(descriptor, &opened) == 0 && ::stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

Journal::Journal(std::filesystem::path path, Access access, const std::filesystem::path& results)
    : path_(std::move(path)), results_name_(quote(results.string())) {
  if (access == Access::write) {
    lock();
  } else {
    descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor_ < 0) throw InputError("cannot read {}: {}", quote(path_.string()), system_error_text());
  }
  size_ = std::max<off_t>(0, ::lseek(descriptor_, 0, SEEK_END));
  set_disposable(access == Access::write);
}

void Journal::lock() {
  descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw InputError("cannot write {}: {}", results_name_, system_error_text());
  locked_ = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  // The last holder may have removed the file between our opening and locking it.
  if (locked_ ? is_same_file(descriptor_, path_) : errno != EWOULDBLOCK) return;
  ::close(descriptor_);
  throw InputError("another podsim is writing {}; wait until it ends, or choose another name", results_name_);
}

Journal::~Journal() {
  if (is_disposable_) remove();
  ::close(descriptor_);
}

void Journal::remove() {
  if (is_same_file(descriptor_, path_)) ::unlink(path_.c_str());
  set_disposable(false);
  rows_ = 0;
}

void Journal::set_disposable(bool is_disposable) {
  if (std::exchange(is_disposable_, is_disposable) != is_disposable) mark_unfinished(path_, is_disposable);
}

std::string Journal::read_at(std::uint64_t offset, std::uint64_t count) const {
  std::string bytes(std::min(count, size_ - std::min(offset, size_)), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = ::pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno != EINTR) throw RunError("cannot read {}: {}", quote(path_.string()), system_error_text());
    if (got == 0) bytes.resize(done);
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

/// Returns the record at `offset`, or nothing if it is damaged. Moves `offset` past the record, or to the end of the
/// file if the record's length cannot be right.
std::optional<std::string> Journal::read_record(std::uint64_t& offset) const {
  const std::string frame = read_at(offset, frame_size);
  const std::uint64_t start = std::exchange(offset, size_) + frame_size;
  if (frame.size() < frame_size) return std::nullopt;
  Unpacker numbers(frame);
  const std::uint64_t length = numbers.number();
  if (length == 0 || length > size_ - start) return std::nullopt;
  offset = start + length;
  std::string record = read_at(start, length);
  return checksum(record) == numbers.number() ? std::optional(std::move(record)) : std::nullopt;
}

/// Returns the offset of the first good record of a point at or after `from`, or the file's size if there is none. A
/// damaged length hides where the next record begins, so every offset is tried.
std::uint64_t Journal::find_point(std::uint64_t from) const {
  constexpr std::uint64_t block_size = 1 << 16;
  constexpr std::uint64_t probe_size = frame_size + 2 * number_size;  // a point begins with its first row and its rows
  for (std::uint64_t start = from; start < size_; start += block_size) {
    const std::string block = read_at(start, block_size + probe_size - 1);
    for (std::size_t at = 0; at + probe_size <= block.size(); ++at) {
      Unpacker numbers(std::string_view(block).substr(at, probe_size));
      const std::uint64_t length = numbers.number();
      numbers.number();
      const std::uint64_t first_row = numbers.number();
      const std::uint64_t rows = numbers.number();
      if (length > size_ - (start + at) || first_row >= limits::rows || rows == 0 || rows > limits::rows) continue;
      if (std::uint64_t offset = start + at; read_record(offset)) return start + at;
    }
  }
  return size_;
}

std::optional<std::string> Journal::damage() const {
  if (gaps_.empty()) return std::nullopt;
  const std::string name = quote(path_.string());
  const std::string first = fmt::format("bytes {} to {}", format_count(gaps_[0].first), format_count(gaps_[0].end - 1));
  if (gaps_[0].end == size_)
    return fmt::format("{} is cut short or damaged at its end: {} are unreadable, and their rows are left out", name,
                       first);
  return fmt::format("{} is damaged: {}{} are unreadable, and their rows are left out", name, first,
                     gaps_.size() == 1 ? "" : fmt::format(", and {} more stretches,", gaps_.size() - 1));
}

std::optional<Journal::Contents> Journal::read_heading(std::uint64_t& offset) const {
  const std::string name = quote(path_.string());
  if (!first_line.starts_with(read_at(0, first_line.size())))
    throw InputError("{} is not a journal of podsim; move it away", name);
  offset = first_line.size() + number_size;
  if (size_ < offset) return std::nullopt;
  if (const auto version = Unpacker(read_at(first_line.size(), number_size)).number(); version > format_version) {
    throw InputError("{} has format version {}, but this podsim reads up to {}; upgrade podsim", name, version,
                     format_version);
  }
  const std::uint64_t start = offset;
  const auto record = read_record(offset);
  // A process may be killed while it writes the heading, but then no point follows.
  if (!record && offset == size_ && find_point(start) == size_) return std::nullopt;
  if (!record) throw InputError("{} is damaged: its heading is unreadable; delete it to start again", name);
  Unpacker values(*record);
  JournalHeader heading{values.text(), values.text(), values.number() != 0};
  const std::uint64_t total = values.number();
  std::vector<Column> columns = values.columns();
  const auto has_type = [](const Column& column) { return column.cells.size() == 1; };
  if (total > limits::rows || !std::ranges::all_of(columns, has_type)) throw BadPacking();
  return Contents{std::move(heading), {std::move(columns), total}};
}

std::optional<Journal::Contents> Journal::read() {
  const bool is_ours = is_disposable_;
  set_disposable(false);
  std::uint64_t offset = 0;
  try {
    auto contents = read_heading(offset);
    while (contents && offset < size_) {
      const std::uint64_t start = offset;
      const auto record = read_record(offset);
      if (!record) {
        offset = find_point(start + 1);
        gaps_.push_back({start, offset});
        continue;
      }
      const FinishedPoint point = Unpacker(*record).point();
      if (!contents->rows.fits(point)) throw BadPacking();
      contents->rows.add(point);
      index_point(point, start);
      end_ = offset;
    }
    if (rows_ > 0) return contents;
  } catch (const BadPacking&) {
    throw InputError("{} is damaged; delete it to start again", quote(path_.string()));
  }
  set_disposable(is_ours);
  return std::nullopt;
}

void Journal::begin(const JournalHeader& heading, const FinishedRows& rows) {
  Packer record;
  record.text(heading.podsim_version).text(heading.study).number(heading.forced ? 1 : 0);
  record.number(rows.total()).columns(rows.columns());
  pending_heading_ = std::string(first_line) + Packer().number(format_version).bytes() + framed(record);
  end_ = 0;
  rows_ = 0;
  details_.clear();
}

void Journal::write(const std::string& bytes) {
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw RunError("cannot write {}: {}", results_name_, system_error_text());
  };
  // What lies past the last good record is a write that failed, or an earlier sweep.
  if (size_ > end_) check(::ftruncate(descriptor_, static_cast<off_t>(end_)) == 0);
  if (end_ == 0) set_disposable(true);
  size_ = end_ + bytes.size();
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t put = ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(end_ + done));
    check(put >= 0 || errno == EINTR);
    done += std::max<ssize_t>(put, 0);
  }
  // Only a crash of the machine needs this, and doing it for every row would take longer than short rows do.
  if (std::chrono::steady_clock::now() - synced_ > std::chrono::seconds(1)) {
    check(::fsync(descriptor_) == 0);
    if (!std::exchange(is_name_synced_, true)) check(sync_folder_of(path_));
    synced_ = std::chrono::steady_clock::now();
  }
  end_ = size_;
}

void Journal::append(const FinishedPoint& point) {
  if (!pending_heading_.empty()) write(pending_heading_);
  pending_heading_.clear();
  const std::uint64_t start = end_;
  write(framed(Packer().point(point)));
  set_disposable(false);
  index_point(point, start);
}

void Journal::index_point(const FinishedPoint& point, std::uint64_t record) {
  rows_ += point.rows.size();
  for (std::size_t index = 0; index < point.rows.size(); ++index) {
    if (point.rows[index].detail.empty()) continue;
    details_.resize(std::max(details_.size(), point.first_row + index + 1));
    details_[point.first_row + index] = {record, index};
  }
}

std::string Journal::detail_of(std::size_t row) const {
  if (row >= details_.size() || details_[row].record == 0) return "";
  std::uint64_t offset = details_[row].record;
  const auto record = read_record(offset);
  if (!record) throw RunError("{} was damaged while the sweep ran, at row {}", quote(path_.string()), row);
  return std::move(Unpacker(*record).point().rows.at(details_[row].row_in_point).detail);
}

}  // namespace podsim
