cmake_minimum_required(VERSION 3.25)
# C is for ITK's package files, which probe with the C compiler.
project(voxlane VERSION 0.6.0 LANGUAGES C CXX
        DESCRIPTION "Medical and microscopy image processing on CUDA, OpenCL and SIMD CPUs")

include(GNUInstallDirs)

# Source stays compatible; option structs grow, so each minor release has its own soname.
set(VOXLANE_ABI ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Only headers are needed to build: the drivers are loaded at first use.
if(SKBUILD)
  # pip puts the wheels that pyproject.toml asks for where only its Python looks.
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "from importlib.metadata import distribution
print(distribution('nvidia-cuda-runtime').locate_file('nvidia/cu13'))"
    OUTPUT_VARIABLE cuda_wheels OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_path(VOXLANE_CUDA_INCLUDE_DIR nvrtc.h
          HINTS ENV CUDA_HOME ${cuda_wheels} ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(SKBUILD AND NOT VOXLANE_CUDA_INCLUDE_DIR AND NOT DEFINED VOXLANE_CUDA)
  message(FATAL_ERROR "CUDA's headers were not found. Unset CUDA_HOME, so that pip fetches them, "
                      "or build without CUDA: CMAKE_ARGS=-DVOXLANE_CUDA=OFF")
endif()
find_path(VOXLANE_OPENCL_INCLUDE_DIR CL/cl.h)
find_path(VOXLANE_CUFFT_INCLUDE_DIR cufft.h HINTS ${VOXLANE_CUDA_INCLUDE_DIR})
find_path(VOXLANE_VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkfft)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

include(CMakeDependentOption)
cmake_dependent_option(VOXLANE_CUDA "Build the CUDA back end" ON VOXLANE_CUDA_INCLUDE_DIR OFF)
cmake_dependent_option(VOXLANE_OPENCL "Build the OpenCL back end" ON VOXLANE_OPENCL_INCLUDE_DIR OFF)
cmake_dependent_option(VOXLANE_CUFFT "Use cuFFT" ON "VOXLANE_CUDA;VOXLANE_CUFFT_INCLUDE_DIR" OFF)
cmake_dependent_option(VOXLANE_VKFFT "Use VkFFT" ON "VOXLANE_OPENCL;VOXLANE_VKFFT_INCLUDE_DIR" OFF)
option(VOXLANE_IO "Build file I/O and the command, which need ITK" ON)
cmake_dependent_option(VOXLANE_ITK "Build the filters for ITK, and the plugin" ON VOXLANE_IO OFF)
cmake_dependent_option(VOXLANE_PYTHON "Build the Python package" ON "VOXLANE_IO;nanobind_ROOT" OFF)
option(VOXLANE_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
message(STATUS "voxlane: CUDA ${VOXLANE_CUDA} (cuFFT ${VOXLANE_CUFFT}), "
               "OpenCL ${VOXLANE_OPENCL} (VkFFT ${VOXLANE_VKFFT}), files ${VOXLANE_IO}, "
               "Python ${VOXLANE_PYTHON}")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# A multiply-add is fused only where the source says so, which keeps results repeatable.
add_compile_options(-Wall -Wextra -ffp-contract=off)
# Where files are compiled as one, each would shadow the others' names.
add_compile_options($<$<NOT:$<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>>:-Wshadow>)

# Parsing these is half of the time that a small file takes to compile.
set(common_headers <algorithm> <cmath> <filesystem> <functional> <map> <memory> <mutex> <optional>
    <ranges> <span> <string> <thread> <vector> <fmt/format.h> <fmt/ranges.h>)

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)

# Debian's GDCM prints a page about "faulty" packages for each of its tools that is not installed.
set(CMAKE_MESSAGE_LOG_LEVEL WARNING)

add_subdirectory(src)
add_subdirectory(c)
if(VOXLANE_IO)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
if(VOXLANE_ITK)
  add_subdirectory(itk)
endif()
if(VOXLANE_PYTHON)
  add_subdirectory(python)
endif()
if(VOXLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(NOT SKBUILD)
  include(cmake/package.cmake)
endif()
