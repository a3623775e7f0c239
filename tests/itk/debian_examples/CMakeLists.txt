# ITK's own example programs, from where Debian installs them. They know nothing of voxlane.
cmake_minimum_required(VERSION 3.25)
project(debian_examples LANGUAGES C CXX)

set(CMAKE_MESSAGE_LOG_LEVEL WARNING)
find_package(ITK 5.2 REQUIRED COMPONENTS ITKImageFeature ITKIOMeta ITKIONIFTI ITKIOPNG
             ITKMathematicalMorphology)
include(${ITK_USE_FILE})

set(examples /usr/share/doc/insighttoolkit5-examples/examples)
foreach(name
    BilateralImageFilter BinaryThresholdImageFilter CurvatureAnisotropicDiffusionImageFilter
    DanielssonDistanceMapImageFilter DiscreteGaussianImageFilter
    GradientAnisotropicDiffusionImageFilter GradientMagnitudeImageFilter
    GradientMagnitudeRecursiveGaussianImageFilter MathematicalMorphologyBinaryFilters
    MathematicalMorphologyGrayscaleFilters MeanImageFilter MedianImageFilter ResampleImageFilter5
    SmoothingRecursiveGaussianImageFilter2 VesselnessMeasureImageFilter)
  add_executable(${name} ${examples}/Filtering/${name}.cxx)
  target_link_libraries(${name} PRIVATE ${ITK_LIBRARIES})
endforeach()

file(COPY ${examples}/Data/BrainProtonDensitySlice.png ${examples}/Data/FivePoints.png
          ${examples}/Data/KmeansTest_T1UCharRaw.nii.gz DESTINATION .)
