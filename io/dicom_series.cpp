// Stacks DICOM frames into a volume by their positions alone, and refuses frames that do not lie
// on one regular grid.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <ranges>

#include "dicom_file.hpp"
#include "formats.hpp"
#include "refuse.hpp"
#include "stack.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

/// How far a slice may lie from its place on the grid, in voxels. Scanners round positions.
constexpr double position_tolerance = 0.05;

struct Slice : DicomFrame {
  std::size_t file = 0;
  std::int64_t frame = 0;
};

/// Stray files are passed over, but not a slice that was cut short. macOS leaves "._" twins.
bool claims_to_be_dicom(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.ends_with(".dcm") && !name.starts_with("._");
}

std::vector<DicomFile> images_at(const fs::path& source) {
  std::vector<fs::path> paths;
  if (fs::is_directory(source)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(source))
      if (entry.is_regular_file()) paths.push_back(entry.path());
    std::ranges::sort(paths);
  } else {
    paths.push_back(source);
  }

  std::vector<DicomFile> images;
  for (const fs::path& path : paths) {
    naming_the_slice(path, source, [&] {
      if (is_dicom(path)) {
        if (auto image = inspect_dicom(path)) images.push_back(std::move(*image));
      } else if (claims_to_be_dicom(path)) {
        refuse("it is truncated, or not DICOM");
      }
    });
  }
  if (images.empty()) refuse("it holds no DICOM object with pixel data");
  return images;
}

void check_one_series(const std::vector<DicomFile>& files) {
  std::map<std::string, double> numbers;
  for (const DicomFile& file : files) numbers[file.series_uid] = file.series_number;
  if (numbers.size() > 1) {
    std::vector<double> sorted(numbers.size());
    std::ranges::copy(std::views::values(numbers), sorted.begin());
    std::ranges::sort(sorted);
    refuse("it holds {} series (numbers {}); put each in a folder of its own", sorted.size(),
           fmt::join(sorted, ", "));
  }
  const Layout& first = files.front().frame_layout;
  for (const DicomFile& file : files)
    if (file.frame_layout != first) refuse("its slices differ in size or pixel type");
}

Vector normal_of(const DicomFrame& frame) {
  return normalised(cross(frame.x_axis, frame.y_axis));
}

/// Ascending along the slice normal.
std::vector<Slice> sorted_slices(const std::vector<DicomFile>& files) {
  std::vector<Slice> slices;
  for (std::size_t file = 0; file < files.size(); ++file)
    for (std::int64_t frame = 0; frame < std::ssize(files[file].frames); ++frame)
      slices.push_back({files[file].frames[frame], file, frame});

  const Slice first = slices.front();
  for (const Slice& slice : slices) {
    if (!slice.has_position && slices.size() > 1) refuse("its slices have no positions");
    if (length(slice.x_axis - first.x_axis) > 1e-3 || length(slice.y_axis - first.y_axis) > 1e-3)
      refuse("its slices differ in orientation, as a localiser's do");
    for (int axis = 0; axis < 2; ++axis)
      if (std::abs(slice.spacing[axis] - first.spacing[axis]) > 1e-4 * first.spacing[axis])
        refuse("its slices differ in pixel spacing");
  }
  const Vector normal = normal_of(first);
  if (std::isnan(length(normal))) refuse("its Image Orientation does not span a plane");
  std::ranges::sort(slices, {}, [&](const Slice& slice) { return dot(slice.position, normal); });
  return slices;
}

/// The distance between slices, which must be the same throughout.
double even_spacing(const std::vector<Slice>& slices, const Vector& normal) {
  const auto height = [&](std::size_t z) {
    return dot(slices[z].position - slices[0].position, normal);
  };
  std::vector<double> gaps;
  for (std::size_t z = 1; z < slices.size(); ++z) gaps.push_back(height(z) - height(z - 1));
  const auto [narrowest, widest] = std::ranges::minmax(gaps);
  if (narrowest <= 1e-3 * widest || widest < 1e-6)
    refuse("it has several images per slice position, such as echoes or time points");

  const double spacing = height(gaps.size()) / static_cast<double>(gaps.size());
  for (std::size_t z = 0; z < slices.size(); ++z)
    if (std::abs(height(z) / spacing - static_cast<double>(z)) > position_tolerance)
      refuse("it has a missing slice or uneven slice spacing: the gaps are {:.4g} to {:.4g} mm",
             narrowest, widest);
  return spacing;
}

void check_not_tilted(const std::vector<Slice>& slices, const Vector& normal) {
  const Slice& first = slices.front();
  const double pixel = std::min(first.spacing[0], first.spacing[1]);
  for (const Slice& slice : slices | std::views::reverse) {
    const Vector offset = slice.position - first.position;
    const double along = dot(offset, normal);
    const double aside = length(offset - normal * along);
    // The second term allows for an orientation that was rounded to four decimals.
    if (aside > position_tolerance * pixel + 2e-4 * along)
      refuse("its slices are sheared by {:.3g} degrees, as with gantry tilt",
             std::atan2(aside, along) * 180 / std::numbers::pi);
  }
}

Geometry geometry_of(const std::vector<Slice>& slices, const Index& frame_size) {
  const Slice& first = slices.front();
  const Vector normal = normal_of(first);
  Geometry geometry{
      {frame_size[0], frame_size[1], std::ssize(slices)}, first.spacing, first.position};
  set_axis(geometry, 0, normalised(first.x_axis));
  set_axis(geometry, 1, normalised(first.y_axis));
  set_axis(geometry, 2, normal);
  if (slices.size() > 1) {
    geometry.spacing[2] = even_spacing(slices, normal);
    check_not_tilted(slices, normal);
  }
  return geometry;
}

}  // namespace

bool holds_dicom(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    return entry.is_regular_file() && naming_the_slice(entry.path(), folder, [&] {
             return claims_to_be_dicom(entry.path()) || is_dicom(entry.path());
           });
  });
}

Volume open_dicom(const fs::path& path) {
  std::vector<DicomFile> files = images_at(path);
  check_one_series(files);
  const std::vector<Slice> slices = sorted_slices(files);
  Layout layout = files.front().frame_layout;
  layout.geometry = geometry_of(slices, layout.geometry.size);

  Stack stack{path};
  int bits_used = 0;
  for (const DicomFile& file : files) {
    stack.files.push_back({file.path, file.state});
    bits_used = std::max(bits_used, file.bits_stored);
  }
  std::vector<Rescale> rescales;
  for (const Slice& slice : slices) {
    stack.slices.push_back({slice.file, slice.frame});
    rescales.push_back(slice.rescale);
  }
  stack.open = [all = std::move(files)](std::size_t file) {
    return reader_of(decode_dicom(all[file]));
  };
  Volume volume = stacked(std::move(stack), layout);
  volume.rescales = std::move(rescales);
  volume.bits_used = bits_used;
  return volume;
}

}  // namespace voxlane::io
