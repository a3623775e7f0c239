#include "host.hpp"

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Transforms);

using Matrix = std::array<double, VOXLANE_MATRIX_LENGTH>;

/// Three unlike blobs, moved by `dx` and `dy`.
Floats blobs(double dx, double dy) {
  return Floats(65, 57).fill([&](int x, int y, int) {
    const auto blob = [&](double cx, double cy, double width) {
      return 100 * std::exp(-std::pow(std::hypot(x - dx - cx, y - dy - cy) / width, 2));
    };
    return blob(22, 20, 7) + 0.6 * blob(42, 24, 5) + 0.8 * blob(30, 38, 4);
  });
}

TEST_P(Transforms, AreMadeFromAMatrixAndUsedByHandle) {
  const Matrix matrix{0, 1, 0, 2, 1, 0, 0, 1, 0, 0, 1, 0};
  int transform = 0;
  ASSERT_OK(voxlane_transform_create, matrix.data(), VOXLANE_MATRIX_LENGTH, &transform);
  Matrix found{};
  ASSERT_OK(voxlane_transform_matrix, transform, found.data(), VOXLANE_MATRIX_LENGTH);
  EXPECT_EQ(found, matrix);

  const Floats input = Floats(9, 11).fill_with_noise(1);
  const int like = Floats(5, 3).upload(context);
  const int moved = run(input.upload(context), "resample transform=" + std::to_string(transform) +
                                                   " like=" + std::to_string(like));
  EXPECT_TRUE(
      Floats(5, 3).read(moved).equals([&](int x, int y, int) { return input(y + 2, x + 1); }));

  int field = 0;
  ASSERT_OK(voxlane_transform_field, transform, like, &field);
  EXPECT_TRUE(Floats(5 * 2, 3).read(field).equals([](int value, int y, int) {
    const int x = value / 2;
    return value % 2 == 0 ? y + 2 - x : x + 1 - y;
  }));
}

TEST_P(Transforms, RegistrationFindsAShift) {
  const Floats fixed = blobs(0, 0);
  const int moving = blobs(3, -2).upload(context);
  int transform = 0;
  double metric = -1;
  std::array<char, 512> warnings{'?'};
  ASSERT_OK(voxlane_register, fixed.upload(context), moving,
            "transform=rigid metric=mse initial=headers correct_bias=false", &transform, &metric,
            warnings.data(), 512);
  EXPECT_STREQ(warnings.data(), "");
  EXPECT_THAT(metric, testing::AllOf(testing::Ge(0), testing::Lt(0.1)));
  Matrix found{};
  ASSERT_OK(voxlane_transform_matrix, transform, found.data(), VOXLANE_MATRIX_LENGTH);
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(0.1),
                                        Matrix{1, 0, 0, 3, 0, 1, 0, -2, 0, 0, 1, 0}));
  const int warped = run(moving, "resample transform=" + std::to_string(transform));
  EXPECT_THAT(Floats(65, 57).read(warped).values,
              testing::Pointwise(testing::FloatNear(1), fixed.values));
}

TEST(TransformsOnTheCpu, ASplineHasAFieldAndNoMatrix) {
  int context = 0;
  ASSERT_OK(voxlane_context_open, "device=cpu", &context);
  const int fixed = blobs(0, 0).upload(context);
  int transform = 0;
  ASSERT_OK(voxlane_register, fixed, blobs(3, -2).upload(context), "metric=mse", &transform,
            nullptr, nullptr, 0);
  Matrix matrix{};
  EXPECT_FAILS(VOXLANE_REFUSED, "not linear", voxlane_transform_matrix, transform, matrix.data(),
               VOXLANE_MATRIX_LENGTH);
  int field = 0;
  ASSERT_OK(voxlane_transform_field, transform, fixed, &field);
  const Floats vectors = Floats(65 * 2, 57).read(field);
  EXPECT_NEAR(vectors(22 * 2, 20), 3, 0.2);
  EXPECT_NEAR(vectors(22 * 2 + 1, 20), -2, 0.2);
  EXPECT_OK(voxlane_close_all);
}

}  // namespace
}  // namespace voxlane::test
