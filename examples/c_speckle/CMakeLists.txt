# A project of its own: cmake -S examples/c_speckle -B DIR -DCMAKE_PREFIX_PATH=<where voxlane is installed>
cmake_minimum_required(VERSION 3.20)
project(speckle LANGUAGES C)

find_package(voxlane 0.5 REQUIRED)
add_executable(speckle speckle.c)
target_link_libraries(speckle PRIVATE voxlane::c)
