# podsim_add_sources(TARGET FOLDERS folder... [EXCEPT file...]) gives a target every .cpp file of the listed folders.
function(podsim_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FOLDERS;EXCEPT")
  foreach(folder IN LISTS given_FOLDERS)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
    list(REMOVE_ITEM sources ${given_EXCEPT} "")
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# podsim_add_library(TARGET FOLDERS folder... [EXCEPT file...]) makes a static library of them.
function(podsim_add_library target)
  add_library(${target} STATIC)
  podsim_add_sources(${target} ${ARGN})
endfunction()
