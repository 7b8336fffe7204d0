# The presets are compiled in, so the executable needs no files beside it.
file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/systems/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(PRESET_ENTRIES "")
foreach(path IN LISTS preset_files)
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND PRESET_ENTRIES "      Preset{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/models.csv)
file(READ ${PROJECT_SOURCE_DIR}/configs/models.csv MODEL_TABLE)
configure_file(presets.cpp.in presets.cpp @ONLY)

add_library(podsim_io STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp
  chakra_files.cpp
  chakra_node.cpp
  chakra_trace.cpp
  fitted_system.cpp
  graph_export.cpp
  graph_file.cpp
  graph_records.cpp
  graphml.cpp
  hdf5.cpp
  journal.cpp
  json.cpp
  link_list.cpp
  matrix_table.cpp
  measurement_loader.cpp
  measurement_table.cpp
  model_file.cpp
  msccl_file.cpp
  nccl_inference.cpp
  nccl_log.cpp
  node_link.cpp
  output_file.cpp
  packing.cpp
  placement_file.cpp
  pod_file.cpp
  process_groups.cpp
  record_stream.cpp
  results_reader.cpp
  results_store.cpp
  results_writer.cpp
  sheet.cpp
  study_loader.cpp
  systems.cpp
  table_formats.cpp
  text_file.cpp
  toml.cpp
  trace_file.cpp
  traffic_table.cpp)
target_link_libraries(podsim_io
  PUBLIC podsim_study HDF5::HDF5
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus ZLIB::ZLIB)
if(PODSIM_HAS_PROTOZERO)
  target_sources(podsim_io PRIVATE chakra_record.cpp)
  target_include_directories(podsim_io SYSTEM PRIVATE ${protozero_folders})
else()
  target_sources(podsim_io PRIVATE chakra_record_absent.cpp)
endif()
