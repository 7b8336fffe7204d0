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
