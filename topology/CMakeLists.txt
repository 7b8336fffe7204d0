add_library(podsim_topology STATIC
  blueprint.cpp
  cuts.cpp
  fabric.cpp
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
  generators/torus.cpp)
target_link_libraries(podsim_topology PUBLIC podsim_core OpenMP::OpenMP_CXX)
