# podsim_add_sources(TARGET FOLDERS folder... [EXCEPT file...]) gives a target every .cpp file of the listed folders.
# The files of one folder are compiled as one unit, so two of them may not define the same local name.
function(podsim_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FOLDERS;EXCEPT")
  foreach(folder IN LISTS given_FOLDERS)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
    list(REMOVE_ITEM sources ${given_EXCEPT} "")
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PODSIM_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# podsim_add_library(TARGET FOLDERS folder... [EXCEPT file...]) makes a static library of them.
function(podsim_add_library target)
  add_library(${target} STATIC)
  podsim_add_sources(${target} ${ARGN})
endfunction()
