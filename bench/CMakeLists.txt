add_executable(voxlane_timer timer.cpp)
target_link_libraries(voxlane_timer PRIVATE voxlane::voxlane fmt::fmt)
