pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  DEPENDS ${page} ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  VERBATIM)

add_library(voxlane_view STATIC access.cpp jpeg.cpp live_speckle.cpp request.cpp server.cpp shell.cpp
            speckle_site.cpp step_box.cpp step_rules.cpp volume.cpp volume_site.cpp ${embedded})
target_include_directories(voxlane_view PRIVATE .)
target_link_libraries(voxlane_view
  PUBLIC voxlane
  PRIVATE PkgConfig::HTTPLIB PkgConfig::TURBOJPEG fmt::fmt nlohmann_json::nlohmann_json)
# As in the command: the libraries do the hot work, and their templates are slow to compile.
target_compile_options(voxlane_view PRIVATE -O1)
set_target_properties(voxlane_view PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(server.cpp ${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
