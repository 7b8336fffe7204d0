#include "sweep/store/results_reader.h"

#include <algorithm>
#include <fstream>
#include <functional>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/limits.h"
#include "core/names.h"
#include "sweep/store/hdf5.h"

namespace podsim {
namespace {

using hdf5::check;
using hdf5::Handle;

hsize_t length_of(const Handle& dataset) {
  const Handle space(H5Dget_space(dataset.id()));
  const auto length = static_cast<hsize_t>(check(H5Sget_simple_extent_npoints(space.id())));
  if (H5Sget_simple_extent_ndims(space.id()) != 1 || length > limits::rows) {
    throw Hdf5Error("a dataset of /runs is not a column");
  }
  return length;
}

template <typename Element>
std::vector<Element> read_elements(const Handle& dataset, hid_t type, hsize_t first, hsize_t count) {
  std::vector<Element> elements(count);
  if (count == 0) return elements;
  check(H5Dread(dataset.id(), type, hdf5::space_of(count).id(), hdf5::select(dataset, first, count).id(), H5P_DEFAULT,
                static_cast<void*>(elements.data())));
  return elements;
}

/// Copies a string that HDF5 allocated, and frees it.
std::string take_text(char* text) {
  std::string copy = text == nullptr ? "" : text;
  H5free_memory(text);
  return copy;
}

std::vector<Cell> read_cells(const Handle& dataset, hsize_t first, hsize_t count) {
  std::vector<Cell> cells;
  const auto add = [&](const auto& elements, const auto& convert) {
    for (const auto element : elements) cells.emplace_back(convert(element));
  };
  switch (H5Tget_class(Handle(H5Dget_type(dataset.id())).id())) {
    case H5T_STRING:
      add(read_elements<char*>(dataset, hdf5::string_type(H5T_VARIABLE).id(), first, count), take_text);
      break;
    case H5T_ENUM:
      add(read_elements<std::int8_t>(dataset, hdf5::flag_type().id(), first, count),
          [](auto flag) { return flag != 0; });
      break;
    case H5T_INTEGER:
      add(read_elements<std::int64_t>(dataset, H5T_NATIVE_INT64, first, count), std::identity());
      break;
    default:
      add(read_elements<double>(dataset, H5T_NATIVE_DOUBLE, first, count), std::identity());
  }
  return cells;
}

void read_attribute(const Handle& object, const char* name, hid_t type, void* value) {
  const Handle attribute(H5Aopen(object.id(), name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id())).id()) != 1) {
    throw Hdf5Error(fmt::format("the attribute {} is not one value", name));
  }
  check(H5Aread(attribute.id(), type, value));
}

/// Returns cells of a text column from its copy (see `checked_text_attribute`). Returns nothing if there is no copy, as
/// in older files, or in a column that another program has copied from another file.
std::optional<std::vector<Cell>> read_checked_text(const Handle& dataset, hsize_t first, hsize_t count) {
  hobj_ref_t reference = 0;
  if (check(H5Aexists(dataset.id(), checked_text_attribute)) > 0)
    read_attribute(dataset, checked_text_attribute, H5T_STD_REF_OBJ, &reference);
  if (reference == 0) return std::nullopt;
  const Handle copy(H5Rdereference2(dataset.id(), H5P_DEFAULT, H5R_OBJECT, &reference));
  const Handle all_ends(H5Dopen2(copy.id(), "ends", H5P_DEFAULT));
  auto ends = read_elements<std::uint64_t>(all_ends, H5T_NATIVE_UINT64, first, count);
  ends.insert(ends.begin(),
              first == 0 ? 0 : read_elements<std::uint64_t>(all_ends, H5T_NATIVE_UINT64, first - 1, 1)[0]);
  const Handle all_bytes(H5Dopen2(copy.id(), "bytes", H5P_DEFAULT));
  const hssize_t size = check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(all_bytes.id())).id()));
  if (!std::ranges::is_sorted(ends) || std::cmp_greater(ends.back(), size))
    throw Hdf5Error("the offsets of a column's text are out of range");
  const auto bytes = read_elements<char>(all_bytes, H5T_NATIVE_UINT8, ends.front(), ends.back() - ends.front());
  const std::string_view joined(bytes.data(), bytes.size());
  std::vector<Cell> cells;
  cells.reserve(count);
  for (hsize_t index = 0; index < count; ++index)
    cells.emplace_back(std::string(joined.substr(ends[index] - ends.front(), ends[index + 1] - ends[index])));
  return cells;
}

std::vector<Cell> read_column(const Handle& dataset, hsize_t first, hsize_t count) {
  auto checked = read_checked_text(dataset, first, count);
  return checked ? std::move(*checked) : read_cells(dataset, first, count);
}

/// Returns an attribute's text, or an empty string if the object has no such attribute.
std::string read_text_attribute(const Handle& object, const char* name) {
  if (const std::string copy = std::string(name) + checked_suffix; check(H5Aexists(object.id(), copy.c_str())) > 0) {
    const Handle type(H5Aget_type(Handle(H5Aopen(object.id(), copy.c_str(), H5P_DEFAULT)).id()));
    std::string padded(H5Tget_size(type.id()), '\0');
    read_attribute(object, copy.c_str(), hdf5::string_type(padded.size()).id(), padded.data());
    return padded.substr(0, padded.find('\0'));
  }
  char* text = nullptr;
  if (check(H5Aexists(object.id(), name)) > 0) {
    read_attribute(object, name, hdf5::string_type(H5T_VARIABLE).id(), static_cast<void*>(&text));
  }
  return take_text(text);
}

std::vector<std::string> column_names(const Handle& runs) {
  unsigned order = 0;
  check(H5Pget_link_creation_order(Handle(H5Gget_create_plist(runs.id())).id(), &order));
  std::vector<std::string> names;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  // The native order of the creation index is increasing. If that is asked for by name, HDF5 first builds a table of
  // the links, and frees its unfilled entries when a checksum fails.
  const H5_iter_order_t direction = (order & H5P_CRT_ORDER_INDEXED) != 0 ? H5_ITER_NATIVE : H5_ITER_INC;
  check(H5Literate(runs.id(), order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, direction, nullptr, note, &names));
  return names;
}

/// Opens a results file, checks its version, and returns what `read` makes of its group /runs.
template <typename Read>
auto with_runs(const std::filesystem::path& path, const Read& read) {
  const std::string name = quote(path.string());
  if (!std::ifstream(path)) throw InputError("cannot read {}: {}", name, system_error_text());
  hdf5::start();
  try {
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5::without_locks().id()));
    int version = 0;
    read_attribute(file, "format_version", H5T_NATIVE_INT, &version);
    if (version > results_format_version) {
      throw InputError("{} has format_version {}, but this podsim reads up to {}; upgrade podsim", name, version,
                       results_format_version);
    }
    return read(Handle(H5Gopen2(file.id(), "runs", H5P_DEFAULT)));
  } catch (const Hdf5Error& error) {
    throw InputError("{} is damaged, or not a results file of podsim ({})", name, printable(error.what()));
  }
}

}  // namespace

Table read_results(const std::filesystem::path& path) {
  return with_runs(path, [](const Handle& runs) {
    Table table;
    for (const std::string& name : column_names(runs)) {
      if (name == "scenario") continue;
      const Handle dataset(H5Dopen2(runs.id(), name.c_str(), H5P_DEFAULT));
      if (!table.columns().empty() && length_of(dataset) != table.rows()) {
        throw Hdf5Error("its columns differ in length");
      }
      table.add_column({name, read_text_attribute(dataset, "unit"), read_column(dataset, 0, length_of(dataset))});
    }
    return table;
  });
}

std::string read_stored_study(const std::filesystem::path& path) {
  return with_runs(path, [](const Handle& runs) {
    return read_text_attribute(Handle(H5Gopen2(runs.id(), "/", H5P_DEFAULT)), "study");
  });
}

std::string read_stored_scenario(const std::filesystem::path& path, std::size_t row) {
  return with_runs(path, [&](const Handle& runs) {
    const Handle dataset(H5Dopen2(runs.id(), "scenario", H5P_DEFAULT));
    if (row >= length_of(dataset)) {
      throw InputError("{} has no row {}; it has {}, numbered from 0", quote(path.string()), row, length_of(dataset));
    }
    return to_text(read_column(dataset, row, 1).front());
  });
}

}  // namespace podsim
