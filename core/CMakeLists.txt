add_library(podsim_core STATIC checksum.cpp names.cpp quantity.cpp table.cpp units.cpp version.cpp)
target_include_directories(podsim_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(podsim_core PUBLIC fmt::fmt Boost::headers)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS PODSIM_VERSION="${PROJECT_VERSION}")
