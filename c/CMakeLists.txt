file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(voxlane_c SHARED ${sources})
add_library(voxlane::c ALIAS voxlane_c)
target_link_libraries(voxlane_c PRIVATE voxlane_objects)
target_include_directories(voxlane_c PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(voxlane_c PRIVATE
  VOXLANE_MAJOR=${PROJECT_VERSION_MAJOR} VOXLANE_MINOR=${PROJECT_VERSION_MINOR}
  VOXLANE_PATCH=${PROJECT_VERSION_PATCH})

# The header has no export macros, so the linker chooses what is seen. Calls are only ever added,
# so the soname does not follow the release.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(voxlane_c PROPERTIES
  EXPORT_NAME c SOVERSION 1 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  CXX_VISIBILITY_PRESET default LINK_DEPENDS ${exports})
# Devices, their memory pools and oneTBB's workers last as long as the process, so the code that
# owns them has to outlive the host's dlclose.
target_link_options(voxlane_c PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
