add_library(podsim_engine STATIC
  fold.cpp
  flow/floor.cpp
  flow/flow_engine.cpp
  flow/link_ledger.cpp
  flow/local_solver.cpp
  flow/plain_solver.cpp
  flow/stream.cpp
  flow/stream_cache.cpp
  packet/calendar.cpp
  packet/dcqcn.cpp
  packet/duties.cpp
  packet/endpoints.cpp
  packet/joins.cpp
  packet/nics.cpp
  packet/packet_engine.cpp
  packet/partition.cpp
  packet/partition_roce.cpp
  packet/seat_plan.cpp
  packet/stall.cpp
  packet/switch_buffers.cpp
  packet/world.cpp)
target_link_libraries(podsim_engine PUBLIC podsim_collectives)
