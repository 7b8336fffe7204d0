# A libFuzzer target for each parser of ours. scripts/fuzz runs them.
set(targets faults graphs link_lists logs msccl quantities slurm tables)
if(PODSIM_HAS_PROTOZERO)
  list(APPEND targets chakra)
endif()

foreach(target IN LISTS targets)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE podsim_studies)
endforeach()

# The linters see the sources in every build, but only clang can link them.
list(TRANSFORM targets PREPEND fuzz_)
if(NOT can_fuzz)
  set_target_properties(${targets} PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
foreach(target IN LISTS targets)
  podsim_compile_as(${target} fuzzed)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()

# cmake/build_time.cmake lists the folders that get coverage counters. The reader of faults shares its folder with hot
# code, so it gets them alone. Having options of its own takes it out of its unit.
set(fault_reader ${PROJECT_SOURCE_DIR}/topology/fault.cpp)
if(NOT EXISTS ${fault_reader})
  message(FATAL_ERROR "${fault_reader} is missing")
endif()
set_source_files_properties(${fault_reader} TARGET_DIRECTORY podsim_topology
                            PROPERTIES COMPILE_OPTIONS ${fuzzed_options} SKIP_PRECOMPILE_HEADERS ON)
