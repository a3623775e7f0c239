find_package(hwy REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_path(VOXLANE_KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
     core/*.cpp device/*.cpp device/cpu/*.cpp graph/*.cpp exec/*.cpp ops/*.cpp ops/*/*.cpp
     algorithms/*.cpp algorithms/*/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cl)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${kernels}"
          -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernels} ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  VERBATIM)

# Highway includes such a file once for each target, so it cannot be part of a batch.
foreach(source IN LISTS sources)
  file(STRINGS ${source} dispatches REGEX "foreach_target")
  if(dispatches)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The tests link these objects directly, to reach what the shared library hides.
add_library(voxlane_objects OBJECT ${sources} ${embedded})
target_include_directories(voxlane_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_include_directories(voxlane_objects SYSTEM PRIVATE ${VOXLANE_KISSFFT_INCLUDE_DIR})
target_link_libraries(voxlane_objects
  PUBLIC fmt::fmt TBB::tbb hwy::hwy PkgConfig::xxhash ${CMAKE_DL_LIBS})
target_precompile_headers(voxlane_objects PRIVATE ${common_headers})
target_compile_definitions(voxlane_objects PUBLIC
  VOXLANE_CUDA=$<BOOL:${VOXLANE_CUDA}> VOXLANE_OPENCL=$<BOOL:${VOXLANE_OPENCL}>
  # The first two add little for another copy of every row function. The vectors of the rest have
  # no fixed size, so they cannot stand in arrays.
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

if(VOXLANE_CUDA)
  target_sources(voxlane_objects PRIVATE
    device/cuda/cuda_device.cpp device/cuda/cuda_texture.cpp device/cuda/cufft_plan.cpp
    device/cuda/driver.cpp device/cuda/nvrtc.cpp)
  target_include_directories(voxlane_objects SYSTEM PRIVATE ${VOXLANE_CUDA_INCLUDE_DIR})
endif()
if(VOXLANE_OPENCL)
  target_sources(voxlane_objects PRIVATE
    device/opencl/loader.cpp device/opencl/opencl_device.cpp device/opencl/vkfft_plan.cpp)
  target_include_directories(voxlane_objects SYSTEM PRIVATE ${VOXLANE_OPENCL_INCLUDE_DIR})
endif()
if(VOXLANE_CUFFT)
  target_include_directories(voxlane_objects SYSTEM PRIVATE ${VOXLANE_CUFFT_INCLUDE_DIR})
endif()
if(VOXLANE_VKFFT)
  target_include_directories(voxlane_objects SYSTEM PRIVATE ${VOXLANE_VKFFT_INCLUDE_DIR})
endif()
set_source_files_properties(device/cuda/cufft_plan.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXLANE_CUFFT=$<BOOL:${VOXLANE_CUFFT}>
  SKIP_UNITY_BUILD_INCLUSION ON)
# VkFFT is 30,000 lines that only write kernels, which is not worth optimising.
set_source_files_properties(device/opencl/vkfft_plan.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXLANE_VKFFT=$<BOOL:${VOXLANE_VKFFT}> COMPILE_OPTIONS -O0
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

add_library(voxlane SHARED)
add_library(voxlane::voxlane ALIAS voxlane)
target_link_libraries(voxlane PRIVATE voxlane_objects)
target_compile_features(voxlane PUBLIC cxx_std_20)
target_include_directories(voxlane PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(voxlane PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${VOXLANE_ABI})
