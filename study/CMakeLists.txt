add_library(podsim_study STATIC
  accuracy.cpp
  calibration.cpp
  explanation.cpp
  finished_rows.cpp
  identity.cpp
  job_ranks.cpp
  keys.cpp
  least_squares.cpp
  mix.cpp
  ocs_schedule.cpp
  ocs_search.cpp
  ocs_study.cpp
  placement.cpp
  point.cpp
  prediction.cpp
  results.cpp
  roce.cpp
  row.cpp
  run.cpp
  scenario.cpp
  share.cpp
  simulate.cpp
  sweep.cpp
  system.cpp
  timeline.cpp
  values.cpp)
target_link_libraries(podsim_study PUBLIC podsim_engine)
