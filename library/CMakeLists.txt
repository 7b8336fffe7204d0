podsim_add_library(podsim_library FOLDERS .)
target_link_libraries(podsim_library PUBLIC podsim_engine)
