# A project of its own: cmake -S examples/edges -B DIR -DCMAKE_PREFIX_PATH=<where voxlane is installed>
cmake_minimum_required(VERSION 3.20)
project(edges LANGUAGES CXX)

find_package(voxlane 0.1 REQUIRED)
add_executable(edges edges.cpp)
target_link_libraries(edges PRIVATE voxlane::io)
