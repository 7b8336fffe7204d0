# What `cmake --install`, the wheel and the .deb hold.
if(SKBUILD)
  # pip puts this folder on the PATH, so `podsim` starts without Python.
  install(TARGETS podsim DESTINATION ${SKBUILD_SCRIPTS_DIR})
  if(TARGET podsim_mpi)
    install(TARGETS podsim_mpi DESTINATION ${SKBUILD_DATA_DIR}/lib/podsim)
  endif()
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS podsim)
if(TARGET podsim_mpi)
  # The executable looks in ../lib/podsim, whatever the platform calls its folder of libraries.
  install(TARGETS podsim_mpi DESTINATION lib/podsim COMPONENT mpi)
endif()
install(TARGETS podsim_api EXPORT podsim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/include/podsim TYPE INCLUDE)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/podsim)
install(FILES LICENSE TYPE DOC RENAME copyright)

# The facade has no public dependencies, so its exported target is the whole package configuration.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/podsim)
install(EXPORT podsim NAMESPACE podsim:: FILE podsimConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(podsimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/podsimConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The podsim project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Tells how long a collective takes on a whole pod, and what limits it.\nHolds the executable and the C++ library.")
# dpkg-shlibdeps reads the dependencies off the binaries, so they are right for the release that built them.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# The plugin is a package of its own, so that podsim's does not depend on MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME podsim)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS podsim-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "podsim (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_DESCRIPTION "Lets podsim share a sweep among the processes of mpirun or srun.")
include(CPack)
