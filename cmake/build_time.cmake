# Keeps a clean build short. Include it after every target is defined.

# Parsing these would be half the time of most files.
set(common_headers algorithm array bit charconv chrono cmath filesystem fstream functional map memory mutex numeric
                   optional queue set span string unordered_map vector fmt/format.h fmt/ranges.h)
list(TRANSFORM common_headers REPLACE "(.+)" "<\\1>")
target_precompile_headers(podsim_topology PRIVATE ${common_headers})
foreach(target IN ITEMS podsim_collectives podsim_engine)
  target_precompile_headers(${target} REUSE_FROM podsim_topology)
endforeach()
foreach(target IN ITEMS podsim_library podsim_settings podsim_workloads podsim_sweep podsim_studies podsim)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

if(PODSIM_TESTS)
  target_precompile_headers(podsim_tests PRIVATE ${common_headers} ${PROJECT_SOURCE_DIR}/tests/support/catch.h)
  # The work that these ask for is done in the libraries.
  foreach(target IN ITEMS podsim_tests podsim_api_tests)
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${PODSIM_SANITIZE}>,-O0,-O1>)
  endforeach()
endif()
if(PODSIM_SANITIZE)
  foreach(target IN ITEMS podsim_sweep podsim_studies podsim podsim_api)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
endif()
