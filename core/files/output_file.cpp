#include "core/files/output_file.h"

#include <cerrno>
#include <fstream>
#include <random>

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/files/unfinished_files.h"
#include "core/names.h"

namespace podsim {

namespace fs = std::filesystem;

fs::path output_target(const fs::path& path, bool replace) {
  const std::string name = quote(path.string());
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error && status.type() != fs::file_type::not_found) {
    throw InputError("cannot write {}: {}", name, error.message());
  }
  if (!path.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    throw InputError("cannot write {}: it is a folder or a device; give a file's name", name);
  }
  if (!replace && fs::exists(fs::symlink_status(path, error))) {
    throw InputError("{} already exists; choose another name, or add --force to replace it", name);
  }
  return fs::exists(status) ? fs::canonical(path) : path;
}

bool sync_folder_of(const fs::path& path) {
  const int descriptor = ::open((path.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return errno == EACCES;
  const int error = ::fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  errno = error;
  return error != EIO && error != ENOSPC && error != EDQUOT;
}

OutputFile::OutputFile(const fs::path& path, bool replace, fs::path draft)
    : path_(path), target_(output_target(path, replace)), draft_(std::move(draft)), replace_(replace) {
  if (draft_.empty()) {
    draft_ = target_.parent_path() / fmt::format(".podsim-{:08x}.part", std::random_device()());
  } else {
    ::unlink(draft_.c_str());
  }
  const int descriptor = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0) throw InputError("cannot write {}: {}", quote(path.string()), system_error_text());
  ::close(descriptor);
  mark_unfinished(draft_, true);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!keep_draft_) fs::remove(draft_, ignored);
  mark_unfinished(draft_, false);
}

void OutputFile::write(const std::function<void(std::ostream&)>& fill) {
  std::ofstream out(draft_);
  fill(out);
  out.close();
  if (!out) throw RunError("cannot write {}: {}", quote(path_.string()), system_error_text());
  commit();
}

void OutputFile::commit() {
  const std::string name = quote(path_.string());
  const int descriptor = ::open(draft_.c_str(), O_RDWR);
  const bool stored = descriptor >= 0 && ::fsync(descriptor) == 0;
  const std::string reason = system_error_text();
  if (descriptor >= 0) ::close(descriptor);
  if (!stored) throw RunError("cannot write {}: {}", name, reason);
  move_into_place();
  if (!sync_folder_of(target_)) throw RunError("cannot write {}: {}", name, system_error_text());
}

void OutputFile::move_into_place() {
  const std::string name = quote(path_.string());
  // Unlike a rename, a hard link never replaces a file that has appeared meanwhile. Not every file system has them.
  std::error_code error;
  if (const fs::file_status old = fs::status(target_, error); !error) fs::permissions(draft_, old.permissions(), error);
  if (!replace_) {
    fs::create_hard_link(draft_, target_, error);
    if (!error) return;
  }
  if (!replace_ && fs::exists(target_, error)) {
    error = std::make_error_code(std::errc::file_exists);
  } else {
    fs::rename(draft_, target_, error);
  }
  keep_draft_ = static_cast<bool>(error);
  mark_unfinished(draft_, false);
  if (error) throw RunError("cannot write {}: {}; the output is in {}", name, error.message(), quote(draft_.string()));
}

}  // namespace podsim
