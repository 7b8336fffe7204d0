add_executable(podsim
  calibrate_command.cpp
  command_table.cpp
  commands.cpp
  main.cpp
  ocs_commands.cpp
  parser.cpp
  pod_map.cpp
  progress_line.cpp
  support.cpp
  terminal_table.cpp)
target_link_libraries(podsim PRIVATE podsim_io CLI11::CLI11)
set_target_properties(podsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
