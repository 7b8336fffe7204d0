add_library(podsim_collectives STATIC
  algorithms.cpp
  assemble.cpp
  collective.cpp
  domain_cycles.cpp
  domain_paths.cpp
  grouping.cpp
  lower_bound.cpp
  phases.cpp
  pipelines.cpp
  program.cpp
  torus_cycles.cpp
  torus_phases.cpp
  torus_shares.cpp
  uneven.cpp
  verifier.cpp
  algorithms/direct.cpp
  algorithms/halving_doubling.cpp
  algorithms/hierarchical.cpp
  algorithms/in_switch.cpp
  algorithms/pxn.cpp
  algorithms/ring.cpp
  algorithms/torus.cpp
  algorithms/tree.cpp)
target_link_libraries(podsim_collectives PUBLIC podsim_topology)
