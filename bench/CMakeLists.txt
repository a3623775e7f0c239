add_executable(voxlane_timer timer.cpp)
target_link_libraries(voxlane_timer PRIVATE voxlane::voxlane fmt::fmt)

add_executable(voxlane_render_timer render.cpp)
target_link_libraries(voxlane_render_timer PRIVATE voxlane::voxlane fmt::fmt)

add_executable(voxlane_speckle_timer speckle_stream.cpp)
target_link_libraries(voxlane_speckle_timer PRIVATE voxlane::c fmt::fmt)

if(VOXLANE_ITK)
  add_executable(voxlane_itk_timer EXCLUDE_FROM_ALL itk_timer.cpp)
  target_link_libraries(voxlane_itk_timer PRIVATE voxlane::itk voxlane_uses_itk fmt::fmt)
endif()
