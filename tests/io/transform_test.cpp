// What write_transform writes, read by ITK and by voxlane.

#include <itkHDF5TransformIO.h>
#include <itkTransform.h>
#include <itkTransformFileReader.h>
#include <itkTxtTransformIO.h>
#include <itk_hdf5.h>

#include <thread>

#include "files.hpp"

namespace voxlane::test {
namespace {

using TransformFiles = Files;

const Geometry tilted_grid{{7, 6, 5}, {3, 4, 5}, {-9, 4, 2}, {0.6, 0, -0.8, 0, 1, 0, 0.8, 0, 0.6}};
const Transform shear_in_3d =
    Transform::affine({1, 0.1, 0.2, -0.3, 0.9, 0, 0.1, 0, 1.2}, {1, 2, 3});
const Transform shear_in_2d = Transform::affine({1, 0.1, 0, -0.3, 0.9, 0, 0, 0, 1}, {1, 2, 0});

template <class Real = float>
Image wavy_vectors(const Geometry& grid, int components) {
  std::vector<Real> values(grid.voxel_count() * components);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<Real>(i));
  return {std::move(values), grid, components};
}

/// Compares the maps between the voxels of `grid`.
template <unsigned Dimension>
void expect_read_alike(const Transform& transform, const fs::path& path, const Geometry& grid) {
  const auto reader = itk::TransformFileReader::New();
  if (path.extension() == ".h5") {
    reader->SetTransformIO(itk::HDF5TransformIO::New());
  } else {
    reader->SetTransformIO(itk::TxtTransformIO::New());
  }
  reader->SetFileName(path);
  reader->Update();
  const auto* theirs = dynamic_cast<const itk::Transform<double, Dimension, Dimension>*>(
      reader->GetTransformList()->front().GetPointer());
  ASSERT_NE(theirs, nullptr);

  Geometry between = grid;
  between.spacing = {grid.spacing[0] * 0.93, grid.spacing[1] * 0.93, grid.spacing[2] * 0.93};
  std::vector<Point> points(grid.voxel_count());
  for (std::int64_t i = 0; i < std::ssize(points); ++i) {
    const auto [columns, rows, slices] = grid.size;
    points[i] = between.point_at({i % columns, i / columns % rows, i / columns / rows});
  }
  const std::vector expected = transform_points(transform, points);
  const std::vector ours = transform_points(read_transform(path), points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto moved = theirs->TransformPoint(itk::Point<double, Dimension>(points[i].data()));
    for (unsigned axis = 0; axis < Dimension; ++axis) {
      ASSERT_NEAR(moved[axis], expected[i][axis], 1e-12);
      ASSERT_NEAR(ours[i][axis], expected[i][axis], 1e-12);
    }
  }
}

TEST_F(TransformFiles, AreTheSameMapToItk) {
  Geometry tilted_slice = tilted_grid;
  tilted_slice.size[2] = 1;
  const Geometry flat{{7, 6, 1}, {3, 4, 1}, {-9, 4, 0}, {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1}};
  const Geometry raised{{7, 6, 1}, {3, 4, 2}, {-9, 4, 17}};
  for (const fs::path& path : {folder / "t.h5", folder / "t.tfm"}) {
    for (const auto make : {Transform::bspline, Transform::displacement}) {
      for (const Image& vectors :
           {wavy_vectors(tilted_grid, 3), wavy_vectors<double>(tilted_grid, 3),
            wavy_vectors(tilted_slice, 3), wavy_vectors(raised, 2)}) {
        const Transform transform = make(vectors).then(shear_in_3d);
        write_transform(transform, path);
        expect_read_alike<3>(transform, path, vectors.geometry());
      }
      const Transform transform = make(wavy_vectors(flat, 2)).then(shear_in_2d);
      write_transform(transform, path);
      expect_read_alike<2>(transform, path, flat);
    }
    write_transform(shear_in_2d, path);
    expect_read_alike<3>(shear_in_2d, path, tilted_grid);
    write_transform(shear_in_2d, path, flat);
    expect_read_alike<2>(shear_in_2d, path, flat);
    write_transform(shear_in_3d, path, flat);
    expect_read_alike<3>(shear_in_3d, path, flat);
  }
}

TEST_F(TransformFiles, HoldNoTimeOfWriting) {
  const Transform transform = Transform::bspline(wavy_vectors(tilted_grid, 3)).then(shear_in_3d);
  write_transform(transform, folder / "first.h5");
  std::this_thread::sleep_for(std::chrono::milliseconds(1050));
  write_transform(transform, folder / "second.h5");
  EXPECT_TRUE(contents_of(folder / "first.h5") == contents_of(folder / "second.h5"));
}

TEST_F(TransformFiles, MayHaveTheMisspeltNamesOfOldItk) {
  write_transform(shear_in_3d, folder / "t.h5");
  const hid_t file = H5Fopen((folder / "t.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  for (const std::string list : {"Parameters", "FixedParameters"}) {
    ASSERT_GE(H5Lmove(file, ("TransformGroup/0/Transform" + list).c_str(), file,
                      ("TransformGroup/0/Tranform" + list).c_str(), H5P_DEFAULT, H5P_DEFAULT),
              0);
  }
  H5Fclose(file);
  expect_read_alike<3>(shear_in_3d, folder / "t.h5", tilted_grid);
}

TEST_F(TransformFiles, AreRefusedWhenDamaged) {
  const Image vectors = wavy_vectors(tilted_grid, 3);
  write_transform(Transform::displacement(vectors), folder / "t.h5");
  std::string bytes = contents_of(folder / "t.h5");
  const auto refused = testing::ThrowsMessage<Error>(HasSubstr("damaged"));
  EXPECT_THAT([&] { read_transform(save("cut.h5", bytes.substr(0, bytes.size() / 2))); }, refused);
  EXPECT_THAT([&] { read_transform(save("text.h5", "not HDF5")); }, refused);
  bytes.at(bytes.find(voxels_of(vectors)) + 99) ^= 1;
  EXPECT_THAT([&] { read_transform(save("bit.h5", bytes)); }, refused);
}

TEST_F(TransformFiles, LeaveNothingBehindOnAFailure) {
  const Transform spoilt = Transform::displacement({std::vector<float>(8, NAN), {{2, 2, 1}}, 2});
  EXPECT_THROW(write_transform(spoilt, save("t.h5", "old")), Error);
  EXPECT_THROW(write_transform({}, folder / "t.mat"), Error);
  EXPECT_EQ(contents_of(folder / "t.h5"), "old");
  EXPECT_THAT(listing(), ElementsAre("t.h5"));
}

}  // namespace
}  // namespace voxlane::test
