add_executable(voxlane_itk_tests
  beside_test.cpp filters_test.cpp harness.cpp pipeline_test.cpp resample_test.cpp)
target_link_libraries(voxlane_itk_tests PRIVATE
  voxlane::itk voxlane_uses_itk GTest::gmock GTest::gtest_main)
target_compile_options(voxlane_itk_tests PRIVATE -O1)
add_test(NAME itk COMMAND voxlane_itk_tests --gtest_brief=1)
set_tests_properties(itk PROPERTIES ENVIRONMENT "VOXLANE_CACHE_DIR=${kernel_cache};${pocl}")
