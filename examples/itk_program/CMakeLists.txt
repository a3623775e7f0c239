# An ITK project that uses voxlane where it is installed, and builds without it too.
cmake_minimum_required(VERSION 3.20)
project(outline LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 14)

find_package(ITK REQUIRED COMPONENTS ITKImageGradient ITKIONIFTI ITKSmoothing)
include(${ITK_USE_FILE})
add_executable(outline outline.cpp)
target_link_libraries(outline PRIVATE ITKCommon ITKIONIFTI)

find_package(voxlane 0.3 QUIET)
if(TARGET voxlane::itk)
  target_link_libraries(outline PRIVATE voxlane::itk)  # defines VOXLANE_ITK
endif()
