podsim_add_library(podsim_engine FOLDERS . flow packet)
target_link_libraries(podsim_engine PUBLIC podsim_collectives)
