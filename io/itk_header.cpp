#include "itk_header.hpp"

#include <algorithm>
#include <cmath>

#include "refuse.hpp"
#include "space.hpp"

namespace voxlane::io {
namespace {

ValueType value_type_in(const itk::ImageIOBase& reader) {
  using enum itk::IOComponentEnum;
  const auto with = [&](ValueType::Kind kind) {
    return ValueType{kind, static_cast<int>(reader.GetComponentSize())};
  };
  switch (reader.GetComponentType()) {
    case UCHAR:
    case USHORT:
    case UINT:
    case ULONG:
    case ULONGLONG:
      return with(ValueType::Kind::unsigned_integer);
    case CHAR:
    case SHORT:
    case INT:
    case LONG:
    case LONGLONG:
      return with(ValueType::Kind::signed_integer);
    case FLOAT:
    case DOUBLE:
      return with(ValueType::Kind::floating);
    default:
      refuse("its pixel type is not supported");
  }
}

Geometry geometry_in(const itk::ImageIOBase& reader) {
  const unsigned dimension = reader.GetNumberOfDimensions();
  for (unsigned axis = 3; axis < dimension; ++axis)
    if (reader.GetDimensions(axis) != 1)
      refuse("it is a {}D image of {} volumes; only 2D and 3D are read", dimension,
             reader.GetDimensions(axis));

  Geometry geometry;
  const int spatial = std::min(static_cast<int>(dimension), 3);
  for (int axis = 0; axis < spatial; ++axis) {
    geometry.size[axis] = static_cast<std::int64_t>(reader.GetDimensions(axis));
    geometry.origin[axis] = reader.GetOrigin(axis);
    Vector direction{};
    std::copy_n(reader.GetDirection(axis).begin(), spatial, direction.begin());
    // A negative spacing is a flipped axis.
    geometry.spacing[axis] = std::abs(reader.GetSpacing(axis));
    set_axis(geometry, axis, direction * std::copysign(1.0, reader.GetSpacing(axis)));
  }
  return geometry;
}

}  // namespace

std::unique_lock<std::mutex> lock_itk() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

Layout read_layout(itk::ImageIOBase& reader, const std::filesystem::path& path) {
  reader.SetFileName(path.string());
  try {
    reader.ReadImageInformation();
  } catch (const itk::ExceptionObject&) {
    refuse("its header does not describe a 2D or 3D image that ITK can place");
  }
  return {geometry_in(reader), value_type_in(reader),
          static_cast<int>(reader.GetNumberOfComponents())};
}

std::filesystem::path data_file_of(const std::filesystem::path& header, const std::string& name) {
  std::filesystem::path path = header.parent_path() / name;
  if (!std::filesystem::is_regular_file(path)) refuse("its data file {} is missing", name);
  return path;
}

}  // namespace voxlane::io
