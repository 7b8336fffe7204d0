add_library(podsim_collectives STATIC
  algorithms.cpp
  collective.cpp
  domain_cycles.cpp
  grouping.cpp
  lower_bound.cpp
  phases.cpp
  torus_cycles.cpp
  torus_phases.cpp
  torus_shares.cpp
  verifier.cpp
  algorithms/direct.cpp
  algorithms/hierarchical.cpp
  algorithms/ring.cpp
  algorithms/torus.cpp)
target_link_libraries(podsim_collectives PUBLIC podsim_topology)
