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

podsim_add_library(podsim_settings FOLDERS . graphs)
target_sources(podsim_settings PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp)
target_link_libraries(podsim_settings
  PUBLIC podsim_library
  PRIVATE pugixml::pugixml tomlplusplus::tomlplusplus)
