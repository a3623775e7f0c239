set(modules ITKAnisotropicSmoothing ITKBinaryMathematicalMorphology ITKConnectedComponents
    ITKDisplacementField ITKDistanceMap ITKImageFeature ITKImageGradient ITKImageGrid
    ITKMathematicalMorphology ITKSmoothing ITKThresholding)
find_package(ITK 5.2 REQUIRED COMPONENTS ${modules})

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
  ITKCommon ITKMathematicalMorphology ITKSmoothing ITKStatistics ITKTransform)
# GCC finds a fault in ITK's 2D neighbourhoods that is not there.
target_compile_options(voxlane_uses_itk INTERFACE -Wno-array-bounds)

# A program that only registers the filters keeps its own C++ standard.
target_link_libraries(voxlane_itk PRIVATE voxlane voxlane_uses_itk fmt::fmt INTERFACE $<LINK_ONLY:voxlane>)
target_include_directories(voxlane_itk INTERFACE $<TARGET_PROPERTY:voxlane,INTERFACE_INCLUDE_DIRECTORIES>)

# ITK opens every library in the folder, so the plugin has one to itself.
add_library(voxlane_itk_plugin MODULE plugin.cpp)
set_target_properties(voxlane_itk_plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/itk-plugin INSTALL_RPATH "$ORIGIN/../..")
target_link_libraries(voxlane_itk_plugin PRIVATE voxlane_itk voxlane_uses_itk ${CMAKE_DL_LIBS})
# ITK closes it at exit, when filters and threads may still be alive.
target_link_options(voxlane_itk_plugin PRIVATE LINKER:-z,nodelete)
