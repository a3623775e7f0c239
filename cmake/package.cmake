# Installs the libraries, the headers and the command, and what find_package(voxlane) reads.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/voxlane)
install(TARGETS voxlane voxlane_c EXPORT voxlane_targets)
if(VOXLANE_IO)
  install(TARGETS voxlane_io EXPORT voxlane_targets)
  install(TARGETS voxlane_cli)
endif()
if(VOXLANE_ITK)
  install(TARGETS voxlane_itk EXPORT voxlane_targets)
  install(TARGETS voxlane_itk_plugin DESTINATION ${CMAKE_INSTALL_LIBDIR}/voxlane/itk-plugin)
endif()
install(DIRECTORY include/voxlane TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Every dependency is private to a shared library, so the targets are all that a user needs.
install(EXPORT voxlane_targets NAMESPACE voxlane:: FILE voxlane-config.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(voxlane-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/voxlane-config-version.cmake DESTINATION ${package_dir})

# `make packages`: a .deb, and an archive of the same files.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT voxlane)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The command, the C++ and C libraries, their headers, and the ITK plugin.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ocl-icd-libopencl1)
include(CPack)
