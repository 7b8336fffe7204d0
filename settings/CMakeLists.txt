# The presets and the network profiles are compiled in, so the executable needs no files beside it.
function(podsim_list_presets folder variable)
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/${folder}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path IN LISTS paths)
    cmake_path(GET path STEM name)
    file(READ ${path} text)
    string(APPEND entries "      Preset{\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  set(${variable} "${entries}" PARENT_SCOPE)
endfunction()

podsim_list_presets(systems PRESET_ENTRIES)
podsim_list_presets(networks NETWORK_ENTRIES)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/models.csv)
file(READ ${PROJECT_SOURCE_DIR}/configs/models.csv MODEL_TABLE)
configure_file(presets.cpp.in presets.cpp @ONLY)

podsim_add_library(podsim_settings FOLDERS . graphs)
target_sources(podsim_settings PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp)
target_link_libraries(podsim_settings
  PUBLIC podsim_library
  PRIVATE pugixml::pugixml tomlplusplus::tomlplusplus)
