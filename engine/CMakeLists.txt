podsim_add_library(podsim_engine FOLDERS . flow packet packet/forward packet/host packet/kernel packet/link packet/transport)
target_link_libraries(podsim_engine PUBLIC podsim_collectives)
