// The little of HDF5's C interface that results files need. Failures throw Hdf5Error. Use it from one thread only.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

#include <hdf5.h>

namespace podsim {

inline constexpr int results_format_version = 1;

class Hdf5Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace hdf5 {

/// Call before anything else. It stops the library from printing errors, and from crashing at exit after a full disk.
void start();

[[noreturn]] void throw_last_error();

/// Throws if the last call's result is negative.
template <typename Result>
Result check(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  hid_t id() const { return id_; }

  /// Unlike the destructor, reports a failure to write.
  void close();

 private:
  hid_t id_;
};

/// UTF-8 of a fixed size, or of any with H5T_VARIABLE.
Handle string_type(std::size_t size);

/// What h5py reads as bool.
Handle flag_type();

/// The elements `first` to `first + count` of a one-dimensional dataset.
Handle select(const Handle& dataset, hsize_t first, hsize_t count);
Handle space_of(hsize_t count);

}  // namespace hdf5
}  // namespace podsim
