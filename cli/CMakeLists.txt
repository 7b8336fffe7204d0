add_executable(podsim
  calibrate_command.cpp
  cluster.cpp
  command_table.cpp
  commands.cpp
  harvest.cpp
  launch.cpp
  main.cpp
  ocs_commands.cpp
  parser.cpp
  pod_map.cpp
  progress_line.cpp
  shared_sweep.cpp
  study_run.cpp
  support.cpp
  terminal_table.cpp)
target_link_libraries(podsim
  PRIVATE podsim_io ${static_hdf5} CLI11::CLI11 OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(podsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(PODSIM_MPI AND MPI_FOUND)
  add_library(podsim_mpi MODULE mpi_courier.cpp)
  target_include_directories(podsim_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(podsim_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(podsim_mpi PROPERTIES PREFIX "" OUTPUT_NAME podsim-mpi
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(podsim podsim_mpi)
endif()
