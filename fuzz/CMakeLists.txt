# A project around voxlane's own, since all of it must be built with Clang's instruments.
cmake_minimum_required(VERSION 3.25)
project(voxlane_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
add_subdirectory(${root} voxlane EXCLUDE_FROM_ALL)
target_compile_options(voxlane_io PRIVATE "SHELL:-include ${root}/cmake/itk_lint.hpp")
set_target_properties(voxlane_io PROPERTIES UNITY_BUILD OFF)

add_library(harness OBJECT harness.cpp)
target_link_libraries(harness PUBLIC voxlane)
target_link_options(harness PUBLIC -fsanitize=fuzzer)

# Further arguments are libraries. The corpus grows from run to run.
function(add_fuzzer name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE harness ${ARGN})
  add_test(NAME ${name} COMMAND ${name} -max_total_time=60 -timeout=20
                                -artifact_prefix=${name}- corpus/${name})
endfunction()

enable_testing()
add_fuzzer(steps)
add_fuzzer(formulas)
add_fuzzer(settings voxlane::c)
add_fuzzer(requests voxlane_view)
add_fuzzer(points fmt)
add_fuzzer(transfer_functions voxlane::io)
add_fuzzer(transforms voxlane::io)
add_fuzzer(images voxlane::io)
target_include_directories(requests PRIVATE ${root}/cli)
target_include_directories(points PRIVATE ${root}/cli ${root}/io)
target_sources(points PRIVATE ${root}/cli/point_file.cpp ${root}/cli/cells.cpp)
