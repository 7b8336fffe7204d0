# Keeps a clean build short, with precompiled headers and with less optimisation where little time is spent.
# Code is of one of four kinds, each with its own options: hot, cold, test or fuzzed.

# These folders, with their subfolders, hold the loops that scripts/bench times. They keep the build type's own level.
set(hot_folders core topology collectives engine workloads/chakra workloads/traffic)
set(hot_options "")

# The other folders and the tests are optimised less. A Debug build is left as it is, unless it is for the sanitizers.
set(optimised $<CONFIG:Release,RelWithDebInfo>)
if(PODSIM_SANITIZE)
  set(cold_options -O0)
else()
  set(cold_options $<${optimised}:-O1>)
endif()
set(test_options ${cold_options})
set(test_headers ${PROJECT_SOURCE_DIR}/tests/support/catch.h)

# libFuzzer's coverage counters go only into the folders that read files, or the other tests of its build would crawl.
set(fuzzed_folders core core/files settings settings/graphs studies/calibration topology/imported workloads/chakra
                   workloads/collective workloads/msccl workloads/traffic)
set(fuzzed_options -fsanitize=fuzzer-no-link)
set(can_fuzz OFF)
if(PODSIM_SANITIZE AND PODSIM_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(can_fuzz ON)
endif()

foreach(folder IN LISTS hot_folders fuzzed_folders)
  if(NOT IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${folder})
    message(FATAL_ERROR "${CMAKE_CURRENT_LIST_FILE} names ${folder}, which is not a folder")
  endif()
endforeach()

set(common_options "")
if(fmt_VERSION VERSION_LESS 11)
  # Checking format strings is a tenth of the compiler's work, so it is left to Debug builds and to clang-tidy.
  list(APPEND common_options $<${optimised}:-DFMT_CONSTEVAL=>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ would collect its garbage from 128 MB on, which is 7% of its time. This waits until 1 GB.
  list(APPEND common_options --param=ggc-min-heapsize=1048576)
endif()

# podsim_kind_of(VARIABLE FOLDER) gives the kind of a folder, which is relative to the project's root.
function(podsim_kind_of variable folder)
  list(JOIN hot_folders "|" hot_pattern)
  if(can_fuzz AND folder IN_LIST fuzzed_folders)
    set(${variable} fuzzed PARENT_SCOPE)
  elseif(folder MATCHES "^(${hot_pattern})(/|$)")
    set(${variable} hot PARENT_SCOPE)
  elseif(folder MATCHES "^tests/")
    set(${variable} test PARENT_SCOPE)
  else()
    set(${variable} cold PARENT_SCOPE)
  endif()
endfunction()

# podsim_compile_as(TARGET KIND) gives a target the options of a kind, and that kind's precompiled header. The kinds
# cannot share one header, because g++ 12 crashes on a header that was precompiled at another optimisation level.
function(podsim_compile_as target kind)
  # An executable would otherwise get -fPIE, which does not match the header.
  set(options ${common_options} ${${kind}_options} ${CMAKE_CXX_COMPILE_OPTIONS_PIC})
  target_compile_options(${target} PRIVATE ${options})
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()

  set(header podsim_${kind}_header)
  if(NOT TARGET ${header})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${header} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${header} PRIVATE fmt::fmt OpenMP::OpenMP_CXX Threads::Threads)
    if(kind STREQUAL "test")
      target_link_libraries(${header} PRIVATE Catch2::Catch2)
    endif()
    target_compile_options(${header} PRIVATE ${options})
    target_precompile_headers(${header} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.h ${${kind}_headers})
  endif()
  target_precompile_headers(${target} REUSE_FROM ${header})
endfunction()
