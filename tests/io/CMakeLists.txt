find_package(nlohmann_json REQUIRED)
# An independent inflater, to check what ISA-L writes.
find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKIOTransformHDF5 ITKIOTransformInsightLegacy ITKHDF5)
list(FILTER ITK_LIBRARIES EXCLUDE REGEX "Convolution|FFT|fftw")

add_executable(voxlane_io_tests
  damage_test.cpp
  dicom_test.cpp
  gzip_test.cpp
  header_test.cpp
  public_data_test.cpp
  round_trip_test.cpp
  streaming_test.cpp
  transfer_function_test.cpp
  transform_test.cpp
  write_test.cpp)
target_link_libraries(voxlane_io_tests PRIVATE
  voxlane::io GTest::gmock GTest::gtest_main fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
  ${ITK_LIBRARIES})
target_include_directories(voxlane_io_tests SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_compile_options(voxlane_io_tests PRIVATE -O1)
set_target_properties(voxlane_io_tests PROPERTIES UNITY_BUILD ON)
add_test(NAME io COMMAND voxlane_io_tests --gtest_brief=1)
