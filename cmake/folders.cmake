# Turns folders of sources into targets. PODSIM_UNITY says how many files are compiled as one unit, which spares the
# compiler from instantiating the same templates for each. Two files of a unit may not define the same local name.

# Makes the object library TARGET_KIND, which compiles a target's folders of one kind (see build_time.cmake) with the
# target's own definitions, options and include paths, and those of the targets that it links to.
function(podsim_add_objects target kind)
  set(objects ${target}_${kind})
  add_library(${objects} OBJECT)
  target_compile_definitions(${objects} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  target_compile_options(${objects} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_OPTIONS>)
  target_include_directories(${objects} SYSTEM PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  podsim_compile_as(${objects} ${kind})
  if(PODSIM_UNITY)
    set_target_properties(${objects} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

# podsim_add_sources(TARGET FOLDERS folder... [EXCEPT file...]) gives a target every .cpp file of the listed folders.
function(podsim_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FOLDERS;EXCEPT")
  list(TRANSFORM given_EXCEPT PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  foreach(folder IN LISTS given_FOLDERS)
    get_filename_component(path ${folder} ABSOLUTE)
    file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp)
    list(REMOVE_ITEM sources ${given_EXCEPT} "")

    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${path})
    podsim_kind_of(kind ${folder})
    if(NOT TARGET ${target}_${kind})
      podsim_add_objects(${target} ${kind})
    endif()
    target_sources(${target}_${kind} PRIVATE ${sources})

    # The tests stay apart by folder, so that changing one does not compile them all.
    string(MAKE_C_IDENTIFIER ${folder} unit)
    if(PODSIM_UNITY STREQUAL "TARGET" AND NOT kind STREQUAL "test")
      set(unit all)
    endif()
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

# podsim_add_library(TARGET FOLDERS folder... [EXCEPT file...]) makes a static library of them.
function(podsim_add_library target)
  add_library(${target} STATIC)
  podsim_add_sources(${target} ${ARGN})
endfunction()
