# A libFuzzer target for each parser of ours. scripts/fuzz runs them.
set(targets faults graphs link_lists logs msccl quantities tables)
if(PODSIM_HAS_PROTOZERO)
  list(APPEND targets chakra)
endif()

foreach(target IN LISTS targets)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE podsim_studies)
endforeach()

# The linters see the sources in every build, but only clang can link them.
list(TRANSFORM targets PREPEND fuzz_)
if(NOT (PODSIM_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang))
  set_target_properties(${targets} PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
foreach(target IN LISTS targets)
  target_compile_options(${target} PRIVATE -fsanitize=fuzzer)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
endforeach()

# Coverage counters go only where files are read, or the other tests of this build would crawl.
foreach(library IN ITEMS core settings workloads studies)
  target_compile_options(podsim_${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
set(readers fault.cpp imported/bridges.cpp imported/domains.cpp imported/imported_graph.cpp)
list(TRANSFORM readers PREPEND ${PROJECT_SOURCE_DIR}/topology/)
set_source_files_properties(${readers} TARGET_DIRECTORY podsim_topology
                            PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)
