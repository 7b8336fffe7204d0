set(folders core topology collectives engine library settings workloads sweep studies)

if(Catch2_VERSION_MAJOR LESS 3)
  add_library(podsim_catch STATIC support/catch_main.cpp)
  target_link_libraries(podsim_catch PUBLIC Catch2::Catch2)
  target_compile_options(podsim_catch PRIVATE -O0 -fno-sanitize=all)  # or it is by far the slowest file to compile
else()
  add_library(podsim_catch INTERFACE)
  target_link_libraries(podsim_catch INTERFACE Catch2::Catch2WithMain)
endif()

add_executable(podsim_tests)
podsim_add_sources(podsim_tests FOLDERS ${folders} support workloads/training EXCEPT support/catch_main.cpp)
target_link_libraries(podsim_tests PRIVATE podsim_studies podsim_catch)
# The sanitizers are ten times slower. Under them the property tests take every fifth fabric, and the tests of the
# command every fifth of their cases.
set(stride $<IF:$<BOOL:${PODSIM_SANITIZE}>,5,1>)
target_compile_definitions(podsim_tests PRIVATE PODSIM_FABRIC_STRIDE=${stride})
foreach(folder IN LISTS folders)
  add_test(NAME ${folder} COMMAND podsim_tests "[${folder}]~[slow]")
endforeach()
add_test(NAME slow COMMAND podsim_tests "[slow]")

add_executable(podsim_race_check threads/race_check.cpp)
target_link_libraries(podsim_race_check PRIVATE podsim_engine)
podsim_compile_as(podsim_race_check hot)
add_test(NAME threads COMMAND podsim_race_check)

# The tests preload this library, which stands for a cluster's file system.
add_library(file_system_mock MODULE cli/file_system_mock.cpp)
set_target_properties(file_system_mock PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default)
target_compile_options(file_system_mock PRIVATE -fno-sanitize=all)

set(cli_tests ${test_python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
add_test(NAME cli COMMAND ${cli_tests} -m "not slow")
add_test(NAME slow-cli COMMAND ${cli_tests} -m slow)
add_test(NAME release COMMAND ${test_python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/release)
set_tests_properties(cli slow-cli release PROPERTIES
  ENVIRONMENT "PODSIM=$<TARGET_FILE:podsim>;PODSIM_READS_CHAKRA=$<BOOL:${PODSIM_HAS_PROTOZERO}>;PODSIM_CASE_STRIDE=${stride}")
set_tests_properties(cli slow PROPERTIES COST 100)  # so that they start first

# The facade is tested through the shared library alone, as its users have it.
add_executable(podsim_api_tests api/facade_test.cpp)
target_link_libraries(podsim_api_tests PRIVATE podsim_api podsim_catch fmt::fmt)
target_compile_options(podsim_api_tests PRIVATE ${test_options})
add_test(NAME api COMMAND podsim_api_tests)

# The tests and the docs' examples run the Python package through these two.
function(add_python_launcher name python_arguments)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/checkout_python.sh.in ${PROJECT_BINARY_DIR}/${name} @ONLY)
endfunction()
add_python_launcher(podsim-python "")
add_python_launcher(podsim-report "-m podsim._report")
add_test(NAME python
         COMMAND ${PROJECT_BINARY_DIR}/podsim-python -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
