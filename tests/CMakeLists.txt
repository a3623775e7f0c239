find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp ops/*.cpp engine/*.cpp)
list(FILTER sources EXCLUDE REGEX against_itk)
add_executable(voxlane_tests ${sources})
target_include_directories(voxlane_tests PRIVATE .)
target_link_libraries(voxlane_tests PRIVATE voxlane_objects GTest::gmock)
target_precompile_headers(voxlane_tests PRIVATE ${common_headers} <gmock/gmock.h>)
# Less optimisation builds sooner, and the references are still quick.
target_compile_options(voxlane_tests PRIVATE -Og)

if(VOXLANE_IO)
  find_package(ITK REQUIRED COMPONENTS ITKImageFeature ITKImageGradient ITKImageGrid
               ITKImageIntensity ITKImageStatistics ITKSmoothing ITKThresholding)
  target_sources(voxlane_tests PRIVATE ops/against_itk_test.cpp)
  target_include_directories(voxlane_tests SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  # The filters are templates. The full list of their modules' libraries has FFTW in ITK 5.4.
  target_link_libraries(voxlane_tests PRIVATE ITKCommon ITKSmoothing ITKStatistics)
  add_subdirectory(io)

  # python/test_package.py builds the example as users do. This entry lets the linter see it.
  add_executable(voxlane_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/edges/edges.cpp)
  target_link_libraries(voxlane_example PRIVATE voxlane::io)
endif()

# PoCL compiles the suite's hundreds of kernels three times sooner so. The Python tests run it as
# users do, and so does `make test-pocl-5`: PoCL 5 gets long_taps.cl wrong unless it is unrolled.
set(pocl POCL_WORK_GROUP_SPECIALIZATION=0 POCL_EXTRA_BUILD_FLAGS=-DUNROLL=)
set(kernel_cache ${CMAKE_CURRENT_BINARY_DIR}/kernel-cache)

add_subdirectory(c)
if(VOXLANE_ITK)
  add_subdirectory(itk)
endif()

# Runs the tests that match `filter`; further arguments are environment settings.
function(add_suite name filter)
  add_test(NAME ${name} COMMAND voxlane_tests --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "VOXLANE_CACHE_DIR=${kernel_cache};${pocl};${ARGN}"
    FAIL_REGULAR_EXPRESSION "Work-item|Entity:|Kernel: ")
endfunction()

add_suite(cpu "-*cuda*:*opencl*:Nvrtc.*")
if(VOXLANE_CUDA)
  add_suite(cuda "*cuda*:Nvrtc.*")
endif()
if(VOXLANE_OPENCL)
  add_suite(opencl "*opencl*")
  find_file(VOXLANE_OCLGRIND liboclgrind-rt-icd.so PATHS /usr/lib/oclgrind /usr/local/lib)
  if(VOXLANE_OCLGRIND)
    # Oclgrind's own wrapper fails when OpenCL is loaded at run time. It reports on standard error
    # and exits with 0, which is what the expression above is for.
    set(vendors ${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
    file(WRITE ${vendors}/oclgrind.icd "${VOXLANE_OCLGRIND}\n")
    set(oclgrind OCL_ICD_VENDORS=${vendors} VOXLANE_TEST_UNGUARDED=1)
    add_suite(oclgrind "opencl*.*small*-*remove_small*" ${oclgrind} OCLGRIND_DATA_RACES=1)
    # Components are united without locks, by design, so only their accesses are checked.
    add_suite(oclgrind_racing "opencl*.*remove_small" ${oclgrind})
  else()
    add_test(NAME oclgrind COMMAND ${CMAKE_COMMAND} -E echo "Oclgrind is not installed")
    set_tests_properties(oclgrind PROPERTIES SKIP_REGULAR_EXPRESSION "not installed")
  endif()
endif()
