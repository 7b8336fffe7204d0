#include "sweep/store/results_writer.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/names.h"
#include "core/parallel.h"
#include "core/version.h"
#include "sweep/store/hdf5.h"

namespace podsim {
namespace {

using hdf5::check;
using hdf5::Handle;

/// Datasets are compressed and written in blocks of this many elements, which bounds the memory needed.
constexpr hsize_t block = 1 << 15;

Handle creation_properties(hid_t kind) {
  Handle properties(H5Pcreate(kind));
  check(H5Pset_obj_track_times(properties.id(), false));
  return properties;
}

Handle create_group(const Handle& parent, const std::string& name) {
  const Handle properties = creation_properties(H5P_GROUP_CREATE);
  check(H5Pset_link_creation_order(properties.id(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return Handle(H5Gcreate2(parent.id(), name.c_str(), H5P_DEFAULT, properties.id(), H5P_DEFAULT));
}

void write_attribute(const Handle& object, const char* name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(object.id(), name, type, scalar.id(), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.id(), type, value));
}

void write_attribute(const Handle& object, const char* name, const std::string& value) {
  const char* text = value.c_str();
  write_attribute(object, name, hdf5::string_type(H5T_VARIABLE).id(), static_cast<const void*>(&text));
  write_attribute(object, (std::string(name) + checked_suffix).c_str(), hdf5::string_type(value.size() + 1).id(), text);
}

/// Datasets that are made with these properties are compressed, and carry a checksum for each chunk.
Handle checksummed_chunks(hsize_t chunk) {
  Handle properties = creation_properties(H5P_DATASET_CREATE);
  check(H5Pset_chunk(properties.id(), 1, &chunk));
  check(H5Pset_shuffle(properties.id()));
  check(H5Pset_deflate(properties.id(), 1));
  check(H5Pset_fletcher32(properties.id()));
  return properties;
}

/// Properties for writing `count` elements. To convert text, HDF5 would otherwise clear a buffer of 1 MiB each time.
Handle transfer_of(hsize_t count) {
  constexpr std::size_t largest_converted_element = 16;
  Handle properties(H5Pcreate(H5P_DATASET_XFER));
  check(H5Pset_buffer(properties.id(), count * largest_converted_element, nullptr, nullptr));
  return properties;
}

/// A dataset whose length is not known until it is written.
class GrowingDataset {
 public:
  GrowingDataset(const Handle& group, const char* name, hid_t type, hsize_t chunk)
      : type_(type),
        dataset_(H5Dcreate2(group.id(), name, type, Handle(H5Screate_simple(1, &size_, &unlimited)).id(), H5P_DEFAULT,
                            checksummed_chunks(chunk).id(), H5P_DEFAULT)) {}

  hsize_t size() const { return size_; }

  void append(const void* elements, hsize_t count) {
    if (count == 0) return;
    const hsize_t first = std::exchange(size_, size_ + count);
    check(H5Dset_extent(dataset_.id(), &size_));
    check(H5Dwrite(dataset_.id(), type_, hdf5::space_of(count).id(), hdf5::select(dataset_, first, count).id(),
                   H5P_DEFAULT, elements));
  }

  void close() { dataset_.close(); }

 private:
  static constexpr hsize_t unlimited = H5S_UNLIMITED;

  hid_t type_;
  hsize_t size_ = 0;
  Handle dataset_;
};

struct Dataset {
  const Handle& group;
  std::string name;
  std::string unit;
  hsize_t size;
};

/// `fill(first, count)` returns the address of those elements.
template <typename Fill>
void write_blocks(const Dataset& spec, hid_t type, const Fill& fill) {
  const Handle properties = spec.size > 0 && H5Tis_variable_str(type) == 0
                                ? checksummed_chunks(std::min(spec.size, block))
                                : creation_properties(H5P_DATASET_CREATE);
  Handle dataset(H5Dcreate2(spec.group.id(), spec.name.c_str(), type, hdf5::space_of(spec.size).id(), H5P_DEFAULT,
                            properties.id(), H5P_DEFAULT));
  write_attribute(dataset, "unit", spec.unit);
  for (hsize_t first = 0; first < spec.size; first += block) {
    const hsize_t count = std::min(block, spec.size - first);
    check(H5Dwrite(dataset.id(), type, hdf5::space_of(count).id(), hdf5::select(dataset, first, count).id(),
                   transfer_of(count).id(), fill(first, count)));
  }
  dataset.close();
}

template <typename Number, typename Get>
void write_numbers(const Dataset& spec, hid_t type, const Get& get) {
  std::vector<Number> numbers;
  write_blocks(spec, type, [&](hsize_t first, hsize_t count) {
    numbers.resize(count);
    for (hsize_t index = 0; index < count; ++index) numbers[index] = static_cast<Number>(get(first + index));
    return numbers.data();
  });
}

/// Writes a column of text, and its copy (see `checked_text_attribute`).
template <typename Get>
void write_texts(const Dataset& spec, const Get& get, int threads = 1) {
  const Handle copy(H5Gcreate_anon(spec.group.id(), creation_properties(H5P_GROUP_CREATE).id(), H5P_DEFAULT));
  check(H5Oincr_refcount(copy.id()));  // or HDF5 deletes a group without a name
  GrowingDataset bytes(copy, "bytes", H5T_NATIVE_UINT8, block);
  std::vector<std::uint64_t> ends;
  std::vector<std::string> texts;
  std::vector<const char*> pointers;
  write_blocks(spec, hdf5::string_type(H5T_VARIABLE).id(), [&](hsize_t first, hsize_t count) {
    texts.resize(count);
    pointers.resize(count);
    in_parallel(count, threads, [&](hsize_t index) { pointers[index] = (texts[index] = get(first + index)).c_str(); });
    std::string joined;
    for (const char* text : pointers) ends.push_back(bytes.size() + (joined += text).size());
    bytes.append(joined.data(), joined.size());
    return static_cast<const void*>(pointers.data());
  });
  bytes.close();
  write_numbers<std::uint64_t>({copy, "ends", "B", spec.size}, H5T_NATIVE_UINT64,
                               [&](hsize_t row) { return ends[row]; });
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, copy.id(), ".", H5R_OBJECT, -1));
  write_attribute(Handle(H5Dopen2(spec.group.id(), spec.name.c_str(), H5P_DEFAULT)), checked_text_attribute,
                  H5T_STD_REF_OBJ, &reference);
}

/// Names have a fixed size here, since HDF5 cannot compress the other kind.
template <typename Get>
void write_names(const Dataset& spec, std::size_t width, const Get& get) {
  std::string letters;
  write_blocks(spec, hdf5::string_type(width).id(), [&](hsize_t first, hsize_t count) {
    letters.assign(count * width, '\0');
    for (hsize_t index = 0; index < count; ++index)
      get(static_cast<LinkId>(first + index)).copy(&letters[index * width], width);
    return letters.data();
  });
}

void write_links(const Handle& links, const Fabric& fabric, const Detail& detail) {
  std::size_t node_width = 0;
  for (const NodeRange& range : fabric.node_ranges()) {
    node_width = std::max(node_width, fabric.node_name(range.first + range.count - 1).size());
  }
  std::size_t kind_width = 1;
  for (const LinkKind& kind : fabric.kinds()) kind_width = std::max(kind_width, kind.name.size());
  const hsize_t count = fabric.links().size();
  write_names({links, "source", "", count}, node_width,
              [&](LinkId link) { return fabric.node_name(fabric.source(link)); });
  write_names({links, "target", "", count}, node_width,
              [&](LinkId link) { return fabric.node_name(fabric.link(link).target); });
  write_names({links, "kind", "", count}, kind_width,
              [&](LinkId link) { return std::string_view(fabric.kind_of(link).name); });
  write_numbers<double>({links, "bytes", "B", count}, H5T_NATIVE_DOUBLE,
                        [&](hsize_t link) { return detail.link_bytes[link]; });
  write_numbers<double>({links, "utilization", "1", count}, H5T_NATIVE_DOUBLE, [&](hsize_t link) {
    return detail.duration_s > 0 ? std::min(1.0, detail.link_busy_s[link] / detail.duration_s) : 0;
  });
  if (detail.link_congestion.empty()) return;
  const auto write_counter = [&](const char* name, const char* unit, std::uint64_t Congestion::* counter) {
    write_numbers<std::int64_t>({links, name, unit, count}, H5T_NATIVE_INT64,
                                [&](hsize_t link) { return detail.link_congestion[link].*counter; });
  };
  write_counter("drops", "1", &Congestion::drops);
  write_counter("pauses", "1", &Congestion::pauses);
  write_counter("ecn_marks", "1", &Congestion::ecn_marks);
  write_counter("trims", "1", &Congestion::trims);
  write_counter("max_queue_bytes", "B", &Congestion::max_queue_bytes);
}

void write_column(const Handle& runs, const Column& column) {
  const Dataset spec{runs, column.name, column.unit, column.cells.size()};
  const auto& cells = column.cells;
  if (std::holds_alternative<std::string>(cells.front())) {
    write_texts(spec, [&](hsize_t row) { return std::get<std::string>(cells[row]); });
  } else if (std::holds_alternative<bool>(cells.front())) {
    write_numbers<std::int8_t>(spec, hdf5::flag_type().id(), [&](hsize_t row) { return std::get<bool>(cells[row]); });
  } else if (std::holds_alternative<double>(cells.front())) {
    write_numbers<double>(spec, H5T_NATIVE_DOUBLE, [&](hsize_t row) { return std::get<double>(cells[row]); });
  } else {
    write_numbers<std::int64_t>(spec, H5T_NATIVE_INT64,
                                [&](hsize_t row) { return std::get<std::int64_t>(cells[row]); });
  }
}

/// HDF5 looks on disk even for a file that is in memory, so this is a name that cannot exist.
constexpr const char* nowhere = "/dev/null/detail";
constexpr const char* packed_group = "row";

Handle in_memory() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_fapl_core(access.id(), 1 << 16, false));
  return access;
}

/// The default cache grows with the number of rows that have detail, to hundreds of MB.
Handle with_small_cache() {
  Handle access = hdf5::without_locks();
  H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  check(H5Pget_mdc_config(access.id(), &cache));
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = 1 << 18;
  check(H5Pset_mdc_config(access.id(), &cache));
  return access;
}

/// Creates a file in which the groups, the objects' headers and the chunks' indices all have checksums, as they do from
/// the format of HDF5 1.10. The superblock has the format `superblock`.
Handle create_file(const char* name, const Handle& access, H5F_libver_t superblock) {
  check(H5Pset_libver_bounds(access.id(), superblock, H5F_LIBVER_V110));
  Handle file(H5Fcreate(name, H5F_ACC_TRUNC, creation_properties(H5P_FILE_CREATE).id(), access.id()));
  check(H5Fset_libver_bounds(file.id(), H5F_LIBVER_V110, H5F_LIBVER_V110));
  return file;
}

void write_detail(const Handle& group, const Fabric& fabric, const RowResult& result, const RunSettings& settings) {
  const Outcome& outcome = result.simulation.outcome;
  const Detail& detail = outcome.detail;
  write_links(create_group(group, "links"), fabric, detail);
  if (result.lists_transfers) {
    write_numbers<double>({create_group(group, "transfers"), "finish_s", "s", outcome.stages.size()}, H5T_NATIVE_DOUBLE,
                          [&](hsize_t line) { return outcome.stages[line].end_s; });
  }
  const Handle ranks = create_group(group, "ranks");
  write_numbers<double>({ranks, "finish_s", "s", detail.finish_s.size()}, H5T_NATIVE_DOUBLE,
                        [&](hsize_t chip) { return detail.finish_s[chip]; });
  // A job on part of a fabric has fewer ranks than chips, and a row that failed has neither.
  const std::size_t placed = settings.placement.empty() ? detail.finish_s.size() : settings.placement.size();
  write_numbers<std::int64_t>({ranks, "chip", "", std::min(placed, detail.finish_s.size())}, H5T_NATIVE_INT64,
                              [&](hsize_t rank) { return settings.chip_of(static_cast<std::uint32_t>(rank)); });
}

void copy_details(const Handle& file, const StoredResults& results) {
  std::optional<Handle> all;
  for (std::size_t row = 0; row < results.rows.rows(); ++row) {
    std::string image = results.detail_of(row);
    if (image.empty()) continue;
    if (!all) all.emplace(create_group(file, "detail"));
    const Handle access = in_memory();
    check(H5Pset_file_image(access.id(), image.data(), image.size()));
    const Handle packed(H5Fopen(nowhere, H5F_ACC_RDONLY, access.id()));
    check(H5Ocopy(packed.id(), packed_group, all->id(), std::to_string(row).c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
}

/// Returns the image of a file in memory with one group, which `fill` writes.
std::string pack_group(const std::function<void(const Handle&)>& fill) {
  hdf5::start();
  // HDF5 gives the image of an open file a wrong checksum, so this superblock is of the format that has none.
  const Handle file = create_file(nowhere, in_memory(), H5F_LIBVER_EARLIEST);
  fill(create_group(file, packed_group));
  check(H5Fflush(file.id(), H5F_SCOPE_GLOBAL));
  std::string image(check(H5Fget_file_image(file.id(), nullptr, 0)), '\0');
  check(H5Fget_file_image(file.id(), image.data(), image.size()));
  return image;
}

}  // namespace

std::string pack_detail(const Fabric& fabric, const RowResult& result, const RunSettings& settings) {
  return pack_group([&](const Handle& row) { write_detail(row, fabric, result, settings); });
}

std::string pack_tables(const std::vector<DetailTable>& tables) {
  return pack_group([&](const Handle& row) {
    for (const DetailTable& table : tables) {
      const Handle group = create_group(row, table.name);
      for (const DetailColumn& column : table.columns) {
        const Dataset spec{group, column.name, column.unit, table.lines};
        if (column.is_whole) {
          write_numbers<std::int64_t>(spec, H5T_NATIVE_INT64, column.value);
        } else {
          write_numbers<double>(spec, H5T_NATIVE_DOUBLE, column.value);
        }
      }
    }
  });
}

void write_results(OutputFile& output, const StoredResults& results) {
  hdf5::start();
  try {
    Handle file = create_file(output.draft().c_str(), with_small_cache(), H5F_LIBVER_V18);
    write_attribute(file, "format_version", H5T_NATIVE_INT, &results_format_version);
    write_attribute(file, "podsim_version", std::string(version()));
    write_attribute(file, "study", results.identity);
    copy_details(file, results);
    Handle runs = create_group(file, "runs");
    for (const Column& column : results.rows.columns()) write_column(runs, column);
    write_texts({runs, "scenario", "", results.rows.rows()}, results.scenario_of, results.threads);
    runs.close();
    check(H5Fflush(file.id(), H5F_SCOPE_GLOBAL));
    file.close();
  } catch (const Hdf5Error& error) {
    throw RunError("cannot write {}: {}", quote(output.path().string()), error.what());
  }
  output.commit();
}

}  // namespace podsim
