add_library(podsim_replay STATIC
  chunk_algorithm.cpp
  chunk_order.cpp
  chunk_program.cpp
  chunk_verifier.cpp
  matching.cpp
  overlap.cpp
  precedence.cpp
  rehearsal.cpp
  trace.cpp
  trace_program.cpp)
target_link_libraries(podsim_replay PUBLIC podsim_engine)
