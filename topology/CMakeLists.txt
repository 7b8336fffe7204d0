podsim_add_library(podsim_topology FOLDERS . builder engineering faults imported ocs routing scale_out scale_up scale_up/torus)
target_link_libraries(podsim_topology PUBLIC podsim_core)
