# As a host does, it sees voxlane.h and the shared library, and nothing else of voxlane.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(voxlane_c_tests ${sources})
target_link_libraries(voxlane_c_tests PRIVATE
  voxlane::c GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_options(voxlane_c_tests PRIVATE -O0)
set_target_properties(voxlane_c_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_test(NAME c COMMAND voxlane_c_tests --gtest_brief=1)
set_tests_properties(c PROPERTIES ENVIRONMENT "VOXLANE_CACHE_DIR=${kernel_cache};${pocl}")

# python/test_c_library.py builds the example as users do. This entry lets the linter see it.
add_executable(voxlane_c_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/c_speckle/speckle.c)
target_link_libraries(voxlane_c_example PRIVATE voxlane::c)
