podsim_add_library(podsim_core FOLDERS . files)
target_link_libraries(podsim_core
  PUBLIC fmt::fmt Boost::headers nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE ZLIB::ZLIB ${CLP_LIBRARY} ${COIN_UTILS_LIBRARY})
target_include_directories(podsim_core SYSTEM PRIVATE ${CLP_INCLUDE_DIR})
target_compile_definitions(podsim_core PRIVATE PODSIM_VERSION="${PROJECT_VERSION}")
