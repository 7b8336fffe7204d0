#include "sweep/store/hdf5.h"

#include <cstdint>
#include <string_view>

namespace podsim::hdf5 {

void start() {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void throw_last_error() {
  std::string reason = "HDF5 failed";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  // A failed system call comes with a dump of its arguments, of which only the system's own words help.
  constexpr std::string_view marker = "error message = '";
  if (const std::size_t at = reason.find(marker); at != std::string::npos) {
    reason.erase(0, at + marker.size());
    reason = reason.substr(0, reason.find('\''));
  }
  throw Hdf5Error(reason);
}

Handle::Handle(hid_t id) : id_(check(id)) {}

Handle::~Handle() {
  if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
}

void Handle::close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

Handle without_locks() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access.id(), false, true));
  return access;
}

Handle string_type(std::size_t size) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), size));
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  if (size != H5T_VARIABLE) check(H5Tset_strpad(type.id(), H5T_STR_NULLPAD));
  return type;
}

Handle flag_type() {
  Handle type(H5Tenum_create(H5T_NATIVE_INT8));
  for (const std::int8_t value : {std::int8_t{0}, std::int8_t{1}}) {
    check(H5Tenum_insert(type.id(), value == 0 ? "FALSE" : "TRUE", &value));
  }
  return type;
}

Handle select(const Handle& dataset, hsize_t first, hsize_t count) {
  Handle space(H5Dget_space(dataset.id()));
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, &first, nullptr, &count, nullptr));
  return space;
}

Handle space_of(hsize_t count) { return Handle(H5Screate_simple(1, &count, nullptr)); }

}  // namespace podsim::hdf5
