if(PODSIM_HAS_PROTOZERO)
  set(unused_reader chakra/chakra_record_absent.cpp)
else()
  set(unused_reader chakra/chakra_record.cpp)
endif()

podsim_add_library(podsim_workloads EXCEPT ${unused_reader} FOLDERS .
  chakra
  collective
  experts
  jobs
  msccl
  traffic
  training
)
target_include_directories(podsim_workloads SYSTEM PRIVATE ${protozero_folders})
target_link_libraries(podsim_workloads PUBLIC podsim_settings PRIVATE pugixml::pugixml)
