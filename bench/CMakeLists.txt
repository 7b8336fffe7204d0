# The drivers of the simulators that podsim is compared with. This is a project of its own, so that building and
# testing podsim never needs them. scripts/bench builds it.
cmake_minimum_required(VERSION 3.22)
project(podsim_bench LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)

# add_driver(NAME HEADER LIBRARY...). Debian's pkg-config files for ns-3 name libraries that its package does not
# install, so each library is found by name.
function(add_driver name header)
  add_executable(${name}_driver ${name}_driver.cpp)
  find_path(${name}_headers ${header} REQUIRED)
  target_include_directories(${name}_driver SYSTEM PRIVATE ${${name}_headers})
  foreach(library IN LISTS ARGN)
    find_library(${library}_library ${library} REQUIRED)
    target_link_libraries(${name}_driver PRIVATE ${${library}_library})
  endforeach()
endfunction()

add_driver(simgrid simgrid/version.h simgrid)
add_driver(ns3 ns3/simulator.h ns3-core ns3-network ns3-internet ns3-point-to-point)
