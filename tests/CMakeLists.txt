set(folders core topology collectives engine study io)
list(TRANSFORM folders APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_executable(podsim_tests support/fabrics.cpp ${sources})
if(Catch2_VERSION_MAJOR LESS 3)
  target_sources(podsim_tests PRIVATE support/catch_main.cpp)
  target_link_libraries(podsim_tests PRIVATE podsim_io Catch2::Catch2)
else()
  target_link_libraries(podsim_tests PRIVATE podsim_io Catch2::Catch2WithMain)
endif()

foreach(folder IN LISTS folders)
  add_test(NAME ${folder} COMMAND podsim_tests "[${folder}]")
endforeach()

add_test(NAME cli COMMAND ${test_python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_tests_properties(cli PROPERTIES ENVIRONMENT "PODSIM=$<TARGET_FILE:podsim>")
