podsim_add_library(podsim_sweep FOLDERS . distributed session store)
target_link_libraries(podsim_sweep PUBLIC podsim_workloads HDF5::HDF5 Threads::Threads ${CMAKE_DL_LIBS})

if(PODSIM_MPI AND MPI_FOUND)
  add_library(podsim_mpi MODULE distributed/plugin/mpi_channel.cpp)
  target_link_libraries(podsim_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(podsim_mpi PROPERTIES PREFIX "" OUTPUT_NAME podsim-mpi
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
