// Thin wrappers for the part of HDF5's C interface that results files need. Failures throw Hdf5Error. Call them from
// one thread only.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

#include <hdf5.h>

namespace podsim {

/// The layout of results files that this build writes, and the newest that it reads.
inline constexpr int results_format_version = 1;

/// HDF5 keeps text of variable length in a heap that has no checksum, and a flipped bit there can even crash or hang
/// it. So podsim writes all such text twice, and reads the copy. This attribute of a text column refers to a group with
/// its copy: the cells' `bytes`, one after another, and the offsets of their `ends`. The group has no name, so a
/// program that walks the file meets only results.
inline constexpr const char* checked_text_attribute = "checked_text";

/// The copy of a text attribute has a fixed length, and this after its name.
inline constexpr const char* checked_suffix = "_checked";

/// A failed HDF5 call, or a file whose layout is wrong. The message does not name the file.
class Hdf5Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace hdf5 {

/// Sets up the library, and must precede any other HDF5 call. It stops HDF5 from printing errors, and from crashing at
/// exit after a full disk.
void start();

/// Throws an Hdf5Error with the innermost message on HDF5's error stack.
[[noreturn]] void throw_last_error();

/// Returns the result of an HDF5 call, or throws if it is negative, which means failure.
template <typename Result>
Result check(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

/// Owns an HDF5 identifier of any kind, and releases it on destruction. The constructor throws if the identifier is
/// invalid.
class Handle {
 public:
  explicit Handle(hid_t id);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  hid_t id() const { return id_; }

  /// Releases the identifier. Unlike the destructor, it throws if pending data cannot be written.
  void close();

 private:
  hid_t id_;
};

/// Returns file access properties that take no lock, which many clusters' file systems would refuse. None is needed,
/// since a results file is never changed once it has its name.
Handle without_locks();

/// Returns the type of UTF-8 strings of `size` bytes, or of any length if `size` is H5T_VARIABLE.
Handle string_type(std::size_t size);

/// Returns the enumeration type that h5py reads as bool.
Handle flag_type();

/// Returns a dataspace that selects `count` elements of a one-dimensional dataset, from `first` on.
Handle select(const Handle& dataset, hsize_t first, hsize_t count);

/// Returns a one-dimensional dataspace of `count` elements.
Handle space_of(hsize_t count);

}  // namespace hdf5
}  // namespace podsim
