cmake_minimum_required(VERSION 3.22)
# FindHDF5 needs the C language.
project(podsim VERSION 0.1.0 LANGUAGES C CXX)

option(PODSIM_TESTS "Build the tests" ON)
option(PODSIM_WERROR "Treat warnings as errors" OFF)
option(PODSIM_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(tomlplusplus CONFIG REQUIRED)

# Fused multiply-add is off so that results do not depend on the processor.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -ffp-contract=off)
if(PODSIM_WERROR)
  add_compile_options(-Werror)
endif()
if(PODSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Each folder links only to folders above it.
add_subdirectory(core)
add_subdirectory(topology)
add_subdirectory(collectives)
add_subdirectory(engine)
add_subdirectory(study)
add_subdirectory(io)
add_subdirectory(cli)

if(PODSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
