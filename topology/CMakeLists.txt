add_library(podsim_topology STATIC
  blueprint.cpp
  cuts.cpp
  fabric.cpp
  faults.cpp
  generators.cpp
  lattice.cpp
  network.cpp
  shape.cpp
  slice_rules.cpp
  survey.cpp
  generators/clos.cpp
  generators/clos_layout.cpp
  generators/full_mesh.cpp
  generators/switched.cpp
  generators/torus.cpp
  generators/torus_detours.cpp
  generators/torus_exchange.cpp
  generators/torus_grid.cpp
  generators/twin_switched.cpp
  ocs/cube_pod.cpp
  ocs/embedding.cpp
  ocs/goodput.cpp
  ocs/planner.cpp
  ocs/pod_state.cpp)
target_link_libraries(podsim_topology PUBLIC podsim_core OpenMP::OpenMP_CXX)
