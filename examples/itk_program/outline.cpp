// Writes the strength of a scan's edges, with ITK's classes alone: outline IN.nii OUT.nii

#include <itkGradientMagnitudeImageFilter.h>
#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <itkMedianImageFilter.h>

#ifdef VOXLANE_ITK
#include <voxlane/itk.hpp>
#endif

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: outline IN.nii OUT.nii\n";
    return 2;
  }
#ifdef VOXLANE_ITK
  voxlane::register_itk_filters();
#endif

  using Scan = itk::Image<float, 3>;
  const auto median = itk::MedianImageFilter<Scan, Scan>::New();
  median->SetInput(itk::ReadImage<Scan>(argv[1]));
  median->ReleaseDataFlagOn();  // lets its result stay on the GPU
  const auto edges = itk::GradientMagnitudeImageFilter<Scan, Scan>::New();
  edges->SetInput(median->GetOutput());
  itk::WriteImage(edges->GetOutput(), argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
