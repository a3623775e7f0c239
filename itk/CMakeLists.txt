set(modules ITKAnisotropicSmoothing ITKBinaryMathematicalMorphology ITKConnectedComponents
    ITKDisplacementField ITKDistanceMap ITKImageFeature ITKImageGradient ITKImageGrid
    ITKMathematicalMorphology ITKSmoothing ITKThresholding)
find_package(ITK 5.2 REQUIRED COMPONENTS ${modules})
if(NOT ITK_BUILD_SHARED)
  message(WARNING "This ITK has no shared libraries, so voxlane::itk and the plugin are left out")
  set(VOXLANE_ITK OFF PARENT_SCOPE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp overrides/*.cpp)
list(FILTER sources EXCLUDE REGEX "/plugin.cpp$")
add_library(voxlane_itk SHARED ${sources})
add_library(voxlane::itk ALIAS voxlane_itk)
set_target_properties(voxlane_itk PROPERTIES
  EXPORT_NAME itk VERSION ${PROJECT_VERSION} SOVERSION ${VOXLANE_ABI})
target_compile_definitions(voxlane_itk INTERFACE VOXLANE_ITK)

# ITK, for this project's own targets. The filters are templates, and the full list of their modules'
# libraries has FFTW in ITK 5.4.
add_library(voxlane_uses_itk INTERFACE)
target_include_directories(voxlane_uses_itk SYSTEM INTERFACE ${ITK_INCLUDE_DIRS})
target_link_libraries(voxlane_uses_itk INTERFACE
  ITKCommon ITKImageFeature ITKMathematicalMorphology ITKSmoothing ITKStatistics ITKTransform)
# GCC finds a fault in ITK's 2D neighbourhoods that is not there.
target_compile_options(voxlane_uses_itk INTERFACE -Wno-array-bounds)

# A program that only registers the filters keeps its own C++ standard.
target_link_libraries(voxlane_itk PRIVATE voxlane voxlane_uses_itk fmt::fmt ${CMAKE_DL_LIBS}
  INTERFACE $<LINK_ONLY:voxlane>)
target_include_directories(voxlane_itk INTERFACE $<TARGET_PROPERTY:voxlane,INTERFACE_INCLUDE_DIRECTORIES>)

# A symbol that is missing would otherwise show only in a user's program.
target_link_options(voxlane_itk PRIVATE LINKER:--no-undefined)

# ITK opens every library in the folder, so the plugin has one to itself.
add_library(voxlane_itk_plugin MODULE plugin.cpp)
set_target_properties(voxlane_itk_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/itk-plugin
  BUILD_RPATH "$ORIGIN/../lib" INSTALL_RPATH "$ORIGIN/../..")
add_dependencies(voxlane_itk_plugin voxlane_itk)
target_include_directories(voxlane_itk_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(voxlane_itk_plugin PRIVATE
  VOXLANE_ITK_COMMON="$<TARGET_SONAME_FILE_NAME:ITKCommon>"
  VOXLANE_ITK_FILTERS="$<TARGET_SONAME_FILE_NAME:voxlane_itk>")
target_link_libraries(voxlane_itk_plugin PRIVATE ${CMAKE_DL_LIBS})
