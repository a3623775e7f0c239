find_package(GTest REQUIRED)
if(VOXLANE_IO AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/io/CMakeLists.txt)
  add_subdirectory(io)
endif()
