cmake_minimum_required(VERSION 3.22)
# FindHDF5 needs the C language.
project(podsim VERSION 0.1.0 DESCRIPTION "Simulator of collective communication on AI clusters" LANGUAGES C CXX)

option(PODSIM_TESTS "Build the tests" ON)
option(PODSIM_MPI "Build the MPI plugin, if MPI is found" ON)
option(PODSIM_CCACHE "Compile through ccache, if it is found" ON)
option(PODSIM_WERROR "Treat warnings as errors" OFF)
option(PODSIM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
set(PODSIM_UNITY TARGET CACHE STRING "What is compiled as one unit: each TARGET, each FOLDER, or each file (OFF)")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The static libraries go into the shared facade too. Hidden symbols keep that code as fast as an executable's.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Installed files must still find libraries that came from conda or a cluster's modules.
option(CMAKE_INSTALL_RPATH_USE_LINK_PATH "Keep the libraries' folders in installed files" ON)

include(cmake/dependencies.cmake)
include(cmake/ccache.cmake)
include(cmake/build_time.cmake)
include(cmake/folders.cmake)

# podsim's own headers are included in quotes, by their path from the root. All other include paths are the system's.
add_compile_options(-iquote${PROJECT_SOURCE_DIR})
# Fused multiply-add is off so that results do not depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-stringop-overflow)  # g++ 12 gives them falsely for std::string
endif()
if(PODSIM_WERROR)
  add_compile_options(-Werror)
endif()
if(PODSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)  # sanitizers make it false in std::regex
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Each folder links only to folders above it.
add_subdirectory(core)
add_subdirectory(topology)
add_subdirectory(collectives)
add_subdirectory(engine)
add_subdirectory(library)
add_subdirectory(settings)
add_subdirectory(workloads)
add_subdirectory(sweep)
add_subdirectory(studies)
add_subdirectory(cli)
if(NOT SKBUILD)
  add_subdirectory(api)
endif()

include(cmake/install.cmake)

if(PODSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
