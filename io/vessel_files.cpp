#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "refuse.hpp"
#include "staged_files.hpp"
#include "vessel_report.hpp"
#include "voxlane/io.hpp"

namespace voxlane {
namespace io {
namespace {

std::string branches_csv(const std::vector<Branch>& branches) {
  std::string text = "branch,parent,length_mm,radius_mm,tortuosity\n";
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const Branch& branch = branches[i];
    fmt::format_to(std::back_inserter(text), "{},{},{:.6g},{:.6g},{:.6g}\n", i, branch.parent,
                   branch.length, branch.radius, branch.tortuosity);
  }
  return text;
}

template <class T>
std::string vtk_array(std::string_view name, const std::vector<T>& values, int components = 1) {
  return fmt::format(
      "<DataArray Name=\"{}\" type=\"{}\" NumberOfComponents=\"{}\" "
      "format=\"ascii\">\n{}\n</DataArray>\n",
      name, std::is_integral_v<T> ? "Int64" : "Float32", components, fmt::join(values, " "));
}

/// VTK's XML PolyData, with a line for each branch.
std::string centerlines_vtp(const std::vector<Branch>& branches) {
  std::vector<float> coordinates;
  std::vector<float> radii;
  std::vector<float> lengths;
  std::vector<std::int64_t> ends;
  std::vector<std::int64_t> parents;
  for (const Branch& branch : branches) {
    for (const Point& point : branch.points)
      coordinates.insert(coordinates.end(), point.begin(), point.end());
    radii.insert(radii.end(), branch.radii.begin(), branch.radii.end());
    lengths.push_back(static_cast<float>(branch.length));
    ends.push_back(std::ssize(radii));
    parents.push_back(branch.parent);
  }
  std::vector<std::int64_t> points(radii.size());
  std::iota(points.begin(), points.end(), 0);
  // The field is 3D Slicer's: the text "LPS", as numbers.
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="PolyData" version="0.1" byte_order="LittleEndian">
<PolyData>
<FieldData><Array Name="SPACE" type="String" NumberOfTuples="1" format="ascii">76 80 83 0</Array></FieldData>
<Piece NumberOfPoints="{}" NumberOfLines="{}">
<PointData Scalars="radius">
{}</PointData>
<CellData>
{}{}</CellData>
<Points>
{}</Points>
<Lines>
{}{}</Lines>
</Piece>
</PolyData>
</VTKFile>
)",
                     points.size(), branches.size(), vtk_array("radius", radii),
                     vtk_array("length", lengths), vtk_array("parent", parents),
                     vtk_array("points", coordinates, 3), vtk_array("connectivity", points),
                     vtk_array("offsets", ends));
}

std::array<float, 3> normal_of(const Triangle& corners) {
  const auto side = [&](int corner, int axis) {
    return double{corners[corner][axis % 3]} - corners[0][axis % 3];
  };
  Point normal{};
  for (int axis = 0; axis < 3; ++axis) {
    normal[axis] = side(1, axis + 1) * side(2, axis + 2) - side(1, axis + 2) * side(2, axis + 1);
  }
  const double length = std::hypot(normal[0], normal[1], normal[2]);
  const auto part = [&](int axis) {
    return static_cast<float>(length > 0 ? normal[axis] / length : 0);
  };
  return {part(0), part(1), part(2)};
}

std::string binary_stl(const std::vector<Triangle>& triangles) {
  static_assert(std::endian::native == std::endian::little);
  if (!std::in_range<std::uint32_t>(triangles.size()))
    refuse("STL cannot hold {} triangles", triangles.size());
  std::string bytes = fmt::format("{:80}", "voxlane, in mm. SPACE=LPS");
  bytes.reserve(84 + 50 * triangles.size());
  const auto add = [&](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  add(static_cast<std::uint32_t>(triangles.size()));
  for (const Triangle& triangle : triangles) {
    add(normal_of(triangle));
    add(triangle);
    add(std::uint16_t{0});
  }
  return bytes;
}

}  // namespace
}  // namespace io

void write_vessels(const Vessels& vessels, const std::filesystem::path& folder,
                   std::string_view title, const Context& context) {
  io::naming_the_file("write", folder, [&] {
    io::StagedFiles files(folder);
    write(vessels.vesselness, files.add("vesselness.nii.gz"), context);
    write(vessels.mask, files.add("mask.nii.gz"), context);
    write(vessels.centerlines, files.add("centerlines.nii.gz"), context);
    files.add("centerlines.vtp", io::centerlines_vtp(vessels.branches));
    files.add("surface.stl", io::binary_stl(vessels.surface));
    files.add("branches.csv", io::branches_csv(vessels.branches));
    files.add("report.html",
              io::vessel_report(vessels, title, files.scratch("picture.png"), context));
    files.commit();
  });
}

}  // namespace voxlane
