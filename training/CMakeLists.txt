add_library(podsim_training STATIC
  memory.cpp
  model.cpp
  plan.cpp
  roofline.cpp
  schedule.cpp
  step.cpp
  step_program.cpp
  traffic.cpp)
target_link_libraries(podsim_training PUBLIC podsim_engine)
