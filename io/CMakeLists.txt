# Naming the components keeps FFTW and the rest of ITK out.
find_package(ITK 5.2 REQUIRED COMPONENTS ITKNrrdIO ITKIOMeta ITKNIFTI ITKGDCM ITKPNG ITKJPEG
             ITKExpat ITKTransformFactory ITKHDF5)
# From ITK 5.4 on the transforms' module depends on it all the same, though nothing here does.
list(FILTER ITK_LIBRARIES EXCLUDE REGEX "Convolution|FFT|fftw")
# 4.5 brought error handlers for each file.
find_package(TIFF 4.5 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

# Files that appear whole or not at all. The command streams some of its own.
add_library(voxlane_staging OBJECT output_file.cpp staged_files.cpp)
target_include_directories(voxlane_staging INTERFACE .)
target_link_libraries(voxlane_staging PRIVATE voxlane fmt::fmt)
set_target_properties(voxlane_staging PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(voxlane_io SHARED
  contents.cpp
  decode.cpp
  dicom_elements.cpp
  dicom_file.cpp
  dicom_folder.cpp
  dicom_fragments.cpp
  dicom_frames.cpp
  dicom_series.cpp
  gzip.cpp
  html.cpp
  input_file.cpp
  io.cpp
  jpeg.cpp
  meta_image.cpp
  nifti_header.cpp
  nifti_read.cpp
  nifti_write.cpp
  nrrd.cpp
  ome.cpp
  open_file.cpp
  png.cpp
  raster.cpp
  raw.cpp
  registration_files.cpp
  registration_json.cpp
  registration_report.cpp
  registration_views.cpp
  regrid.cpp
  slice_folder_read.cpp
  slice_folder_write.cpp
  slice_names.cpp
  space.cpp
  stack.cpp
  tiff_description.cpp
  tiff_file.cpp
  tiff_pages.cpp
  tiff_read.cpp
  tiff_write.cpp
  transfer_function.cpp
  transform_file.cpp
  transform_hdf5.cpp
  transform_write.cpp
  vessel_files.cpp
  vessel_report.cpp
  volume.cpp
  voxel_output.cpp)
add_library(voxlane::io ALIAS voxlane_io)
set_target_properties(voxlane_io PROPERTIES
  EXPORT_NAME io VERSION ${PROJECT_VERSION} SOVERSION ${VOXLANE_ABI})
target_include_directories(voxlane_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_precompile_headers(voxlane_io PRIVATE ${common_headers})
set_source_files_properties(transform_file.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(voxlane_io
  PUBLIC voxlane
  PRIVATE voxlane_staging ${ITK_LIBRARIES} TIFF::TIFF PkgConfig::ISAL TBB::tbb fmt::fmt
          nlohmann_json::nlohmann_json)
