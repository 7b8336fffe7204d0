# A shared library, so that its users need none of podsim's dependencies to build, and see none of its internals.
add_library(podsim_api SHARED podsim.cpp)
target_include_directories(podsim_api PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(podsim_api PUBLIC cxx_std_17)
target_link_libraries(podsim_api PRIVATE podsim_sweep)
podsim_compile_as(podsim_api cold)
# SOVERSION goes with the header's inline namespace.
set_target_properties(podsim_api PROPERTIES OUTPUT_NAME podsim EXPORT_NAME podsim SOVERSION 1)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Templates of the standard library and Boost would be exported whatever the default visibility.
  target_link_options(podsim_api PRIVATE LINKER:--exclude-libs,ALL)
endif()
