add_library(podsim_engine STATIC
  fold.cpp
  flow/flow_engine.cpp
  flow/max_min.cpp
  flow/stream.cpp
  packet/calendar.cpp
  packet/endpoints.cpp
  packet/packet_engine.cpp
  packet/partition.cpp)
target_link_libraries(podsim_engine PUBLIC podsim_collectives)
