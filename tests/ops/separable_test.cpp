// convolve_separable and mean.

#include <gmock/gmock.h>

#include <cmath>

#include "support/cases.hpp"
#include "support/reference.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;

/// Sums the whole box, so that it does not rest on separability.
Volume box_mean(const Volume& volume, const Index& radius, std::string_view border) {
  const Volume box{{.size = {2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1}}};
  Volume result{volume.geometry, filtered_type(volume.type), volume.components};
  result.each([&](const Index& voxel, int component) {
    box.each([&](const Index& offset, int) {
      Index from{};
      for (int axis = 0; axis < 3; ++axis) from[axis] = voxel[axis] + offset[axis] - radius[axis];
      result.at(voxel, component) += sample(volume, from, component, border);
    });
    result.at(voxel, component) /= static_cast<double>(box.values.size());
  });
  return result;
}

Case truncating_case(std::string name, const Index& size, std::string_view border) {
  // Sums of eighths are exact, in any order.
  const auto reference = [=](Volume volume) {
    const std::array<std::vector<double>, 3> kernels{
        {{0.125, 0.5, 0.375}, {0.25, 0, 0.625, 0.25, -0.125}, {0.5, 0.375, 0.125}}};
    for (const int axis : {2, 1, 0}) {
      std::array<std::vector<double>, 3> one;
      one[axis] = kernels[axis];
      volume = convolve(volume, one, border).map(PixelType::int16, [](double sum) {
        return std::trunc(sum) + 0.0;
      });
    }
    return volume;
  };
  return {std::move(name), noise(oblique(size), PixelType::int8),
          fmt::format("convolve_separable x=0.125,0.5,0.375 y=0.25,0,0.625,0.25,-0.125 "
                      "z=0.5,0.375,0.125 truncate_to=int16 border={}",
                      border),
          reference, exact};
}

const Cases convolutions("convolve_separable", [](CaseList& list) {
  list.push_back(written_out("flips_the_kernel", row_of(PixelType::uint8, {0, 0, 1, 0, 0}),
                             "convolve_separable x=1,2,3",
                             row_of(PixelType::float32, {0, 1, 2, 3, 0})));
  list.push_back({"small_with_lopsided_kernels", noise(oblique({67, 19, 4})),
                  "convolve_separable x=1,-2,0.5 y=3,0,1,2,-1 z=0,1,4 border=mirror",
                  [](const Volume& volume) {
                    return convolve(volume, {{{1, -2, 0.5}, {3, 0, 1, 2, -1}, {0, 1, 4}}},
                                    "mirror");
                  }});
  list.push_back(truncating_case("small_truncating", {67, 19, 3}, "nearest"));
  list.push_back(truncating_case("extra_truncating", {301, 131, 5}, "constant"));
  list.push_back({"with_one_weight", noise(oblique({67, 19, 4})), "convolve_separable z=-2.5",
                  [](const Volume& volume) { return convolve(volume, {{{}, {}, {-2.5}}}); }});
});

const Cases means("mean", [](CaseList& list) {
  list.push_back({"by_default", noise(oblique({67, 35, 9}), PixelType::uint8), "mean",
                  [](const Volume& volume) { return box_mean(volume, {1, 1, 1}, "nearest"); }});
  const Volume flat = noise({{67, 35, 9}}).map(PixelType::float32, [](double) { return 100; });
  list.push_back(written_out("keeps_a_constant", flat, "mean", flat));
  list.push_back(
      written_out("keeps_a_constant_over_a_long_radius", flat, "mean radius=20,1,1", flat));
  const Volume huge = flat.map(PixelType::float32, [](double) { return 0x1p127; });
  list.push_back(written_out("does_not_overflow", huge, "mean", huge));
  list.push_back({"for_each_axis", noise(oblique({67, 35, 9})), "mean radius=3,0,2 border=wrap",
                  [](const Volume& volume) { return box_mean(volume, {3, 0, 2}, "wrap"); }});
  list.push_back({"wide_in_2d", noise(oblique({67, 35, 1}), PixelType::uint16),
                  "mean radius=15 border=constant",
                  [](const Volume& volume) { return box_mean(volume, {15, 15, 0}, "constant"); }});
});

TEST(Separable, NamesABadArgument) {
  const Volume flat{{.size = {4, 4, 1}}};
  EXPECT_THAT(error_from(flat, "convolve_separable"), HasSubstr("give weights"));
  EXPECT_THAT(error_from(flat, "convolve_separable y=1,1"), HasSubstr("y has 2 weights"));
  EXPECT_THAT(error_from(flat, "convolve_separable x=inf"), HasSubstr("must be finite"));
  EXPECT_THAT(error_from(flat, "convolve_separable z=1"), HasSubstr("2D image"));
  EXPECT_THAT(error_from(flat, "convolve_separable x=1 truncate_to=float32"),
              HasSubstr("takes an integer type"));
  EXPECT_THAT(error_from(flat, "mean radius=-1"), HasSubstr("radius cannot be negative"));
}

}  // namespace
}  // namespace voxlane::test
