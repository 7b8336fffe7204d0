# What `cmake --install`, the wheel and the .deb hold.
if(SKBUILD)
  # pip puts this folder on the PATH, so `podsim` starts without Python.
  install(TARGETS podsim DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS podsim)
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
include(CPack)
