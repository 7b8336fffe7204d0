# Finds every dependency, and then lists all that are missing at once.
set(missing "")
macro(podsim_need package debian_name)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    string(APPEND missing "\n  ${package} (Debian: ${debian_name})")
  endif()
endmacro()

podsim_need(Boost libboost-graph-dev 1.74 CONFIG)
podsim_need(CLI11 libcli11-dev CONFIG)
podsim_need(fmt libfmt-dev CONFIG)
podsim_need(HDF5 libhdf5-dev COMPONENTS C)
podsim_need(nlohmann_json nlohmann-json3-dev CONFIG)
podsim_need(OpenMP g++ COMPONENTS CXX)
podsim_need(Threads g++)
podsim_need(tomlplusplus libtomlplusplus-dev CONFIG)

# Debian's shared HDF5 loads thirty libraries for reading from S3, which is most of a short command's time. The
# executable takes the static one where that links without them.
if(HDF5_FOUND AND HDF5_C_LIBRARY_hdf5)
  cmake_path(REPLACE_EXTENSION HDF5_C_LIBRARY_hdf5 a OUTPUT_VARIABLE archive)
  set(CMAKE_REQUIRED_LIBRARIES ${HDF5_C_LIBRARIES})
  list(FILTER CMAKE_REQUIRED_LIBRARIES EXCLUDE REGEX "lib(hdf5|curl|crypto)")
  list(PREPEND CMAKE_REQUIRED_LIBRARIES ${archive})
  set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
  include(CheckCSourceCompiles)
  check_c_source_compiles("#include <hdf5.h>\nint main(void) { return H5Fcreate(\"\", 0, 0, 0) < 0; }" PODSIM_STATIC_HDF5)
  if(PODSIM_STATIC_HDF5)
    set(static_hdf5 ${CMAKE_REQUIRED_LIBRARIES} -Wl,--as-needed)
  endif()
  unset(CMAKE_REQUIRED_LIBRARIES)
  unset(CMAKE_REQUIRED_INCLUDES)
endif()

if(PODSIM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)  # only the C interface is used
  find_package(MPI QUIET COMPONENTS CXX)
endif()

if(PODSIM_TESTS)
  podsim_need(Catch2 catch2 CONFIG)

  # Debian's python3-* packages serve /usr/bin/python3, which need not be first on the PATH.
  find_program(python_on_path python3 NO_CACHE)
  set(test_python "")
  foreach(python IN ITEMS ${python_on_path} /usr/bin/python3)
    execute_process(COMMAND ${python} -c "import h5py, matplotlib, pandas, pytest"
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(test_python ${python})
      break()
    endif()
  endforeach()
  if(NOT test_python)
    string(APPEND missing "\n  Python 3 with h5py, matplotlib, pandas and pytest (Debian: python3-NAME)")
  endif()
endif()

if(missing)
  message(FATAL_ERROR "podsim needs these, and they were not found:${missing}")
endif()
