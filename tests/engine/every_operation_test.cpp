// What holds for each operation in the table: NaN, infinities, and an image of one voxel.

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <variant>

#include "support/on_every_device.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

constexpr double huge = 1e15;
constexpr std::array special_values{nan, inf, -inf};
constexpr Geometry spoilt_grid{.size = {13, 12, 11}};
constexpr Index spoilt_voxel{6, 6, 5};

/// The result is that of a finite value, for each of `special_values`. Where a huge one shows in
/// the result, that is not finite.
using ActsAs = std::array<double, 3>;
constexpr ActsAs outlier{huge, huge, -huge};
constexpr ActsAs nan_is_lowest{-huge, huge, -huge};

/// So many values of the result are not finite, at least and at most.
struct Spoils {
  std::int64_t least;
  std::int64_t most;
};
constexpr Spoils spoils_all{spoilt_grid.size[0] * spoilt_grid.size[1] * spoilt_grid.size[2], 9999};

/// At that voxel, and the result is finite everywhere.
struct GivesZero {};
struct Refuses {};

struct Promise {
  /// Steps before the operation, which is the `%`, and its settings.
  std::string steps;
  std::variant<ActsAs, Spoils, GivesZero, Refuses> result;
};

const std::map<std::string, Promise> promises{
    {"add", {"% value=2", outlier}},
    {"bias_field", {"% iterations=2", ActsAs{0, 0, 0}}},
    {"bilateral", {"% sigma=0.7", outlier}},
    {"cast", {"% type=int8", ActsAs{0, 127, -128}}},
    {"clamp", {"% lower=2 upper=5", Spoils{0, 1}}},
    {"close", {"%", nan_is_lowest}},
    {"component", {"%", outlier}},
    {"components", {"subtract value=1 %", ActsAs{2, 2, 2}}},
    {"convolve", {"% kernel=3", outlier}},
    {"convolve_separable", {"% x=1,2,1", outlier}},
    {"correct_bias", {"% iterations=2", outlier}},
    {"crop", {"% start=1", outlier}},
    {"curvature_anisotropic_diffusion", {"%", Spoils{7, 27}}},
    {"diffuse", {"%", spoils_all}},
    {"dilate", {"%", nan_is_lowest}},
    {"discrete_gaussian", {"%", outlier}},
    {"distance", {"subtract value=1 %", ActsAs{2, 2, 2}}},
    {"divide", {"% value=2", outlier}},
    {"eigenvalues", {"hessian %", Spoils{3 * 729, 3 * 729}}},
    {"equal", {"% value=2", outlier}},
    {"erode", {"%", outlier}},
    {"expression", {"% formula=2*a", outlier}},
    {"fill_holes", {"subtract value=1 %", outlier}},
    {"gaussian", {"% sigma=0.5", outlier}},
    {"gradient", {"%", outlier}},
    {"gradient_anisotropic_diffusion", {"%", Spoils{7, 27}}},
    {"gradient_magnitude", {"%", outlier}},
    {"greater", {"% value=2", nan_is_lowest}},
    {"greater_equal", {"% value=2", nan_is_lowest}},
    {"gvf", {"%", Refuses{}}},
    {"hessian", {"%", Spoils{6 * 729, 6 * 729}}},
    {"hysteresis", {"% weak=6 strong=8", nan_is_lowest}},
    {"jacobian_determinant", {"gradient %", Spoils{19, 25}}},
    {"keep_largest", {"subtract value=1 %", outlier}},
    {"laplacian", {"%", outlier}},
    {"less", {"% value=2", outlier}},
    {"less_equal", {"% value=2", outlier}},
    {"mask", {"% with=1", outlier}},
    {"max_projection", {"%", nan_is_lowest}},
    {"mean", {"%", outlier}},
    {"median", {"%", outlier}},
    {"multiply", {"% value=2", outlier}},
    {"not_equal", {"% value=2", outlier}},
    {"objectness", {"hessian %", GivesZero{}}},
    {"open", {"%", outlier}},
    {"otsu", {"%", ActsAs{1, 8, 1}}},
    {"pad", {"% before=1", outlier}},
    {"picture", {"slice %", ActsAs{1, 8, 1}}},
    {"recursive_gaussian", {"%", spoils_all}},
    {"region_grow", {"% seeds=0,0,0 lower=1", nan_is_lowest}},
    {"relabel", {"%", Refuses{}}},
    {"remove_small", {"subtract value=1 % min_size=2", outlier}},
    {"reorient", {"% to=SAR", outlier}},
    {"resample", {"% spacing=0.7", Spoils{8, 64}}},
    {"rescale", {"%", Spoils{0, 1}}},
    {"shrink", {"%", Spoils{27, 125}}},
    {"signed_distance", {"subtract value=1 %", ActsAs{2, 2, 2}}},
    {"slice", {"%", outlier}},
    {"solve_tridiagonal", {"% lower=1 diagonal=4 upper=1", Spoils{1, 13}}},
    {"speckle_contrast", {"%", GivesZero{}}},
    {"speckle_flow_index", {"%", GivesZero{}}},
    {"square_root", {"%", Spoils{1, 1}}},
    {"subtract", {"% value=2", outlier}},
    {"threshold", {"% lower=2", nan_is_lowest}},
    {"top_hat", {"%", Spoils{1, 1}}},
    {"unsharp", {"%", spoils_all}},
    {"vector_field_convolution", {"%", spoils_all}},
    {"vesselness", {"% sigmas=1", GivesZero{}}},
};

/// Whole numbers from 1 to 8, but for one voxel.
Volume spoilt_with(double value) {
  Volume volume = noise(spoilt_grid).map(PixelType::float32, [](double each) {
    return 1 + std::fmod(std::floor(std::abs(each)), 8);
  });
  volume.at(spoilt_voxel) = value;
  return volume;
}

/// A second image is named by its one value. It has the input's grid, or for 3 a kernel's.
Volume result_of(const std::string& name, const Volume& input, const Context& context) {
  std::string steps = promises.at(name).steps;
  const auto load = [&](const std::string& value) {
    return Volume{value == "3" ? Geometry{{3, 3, 3}} : input.geometry}
        .map(PixelType::float32, [&](double) { return std::stod(value); })
        .image();
  };
  const Pipeline pipeline = parse_steps(split_steps(steps.replace(steps.find('%'), 1, name)), load);
  return Volume::of(pipeline(input.image()), context);
}

bool is_special(double value) {
  return !std::isfinite(value);
}

void expect_as_promised(const std::string& name, std::size_t special, const Context& context) {
  const auto& promised = promises.at(name).result;
  const auto compute = [&] {
    return result_of(name, spoilt_with(special_values.at(special)), context);
  };
  if (std::holds_alternative<Refuses>(promised)) {
    EXPECT_THAT(error_from(compute), testing::StartsWith(name));
    return;
  }
  const Volume result = compute();
  const auto count = std::ranges::count_if(result.values, is_special);
  if (const auto* spoils = std::get_if<Spoils>(&promised)) {
    EXPECT_THAT(count, testing::AllOf(testing::Ge(spoils->least), testing::Le(spoils->most)));
  } else if (const auto* stand_ins = std::get_if<ActsAs>(&promised)) {
    const Volume expected = result_of(name, spoilt_with(stand_ins->at(special)), context);
    EXPECT_TRUE(std::ranges::equal(result.values, expected.values, [](double found, double wanted) {
      return std::abs(wanted) > 1000 ? is_special(found) : found == wanted;
    }));
  } else {
    EXPECT_EQ(count, 0);
    EXPECT_EQ(result.at(spoilt_voxel), 0);
  }
}

bool compiles_slowly(const Context& context) {
  return !context.device().is_gpu && context.device().name != "cpu";
}

VOXLANE_DEVICE_SUITE(EveryOperation);

TEST(OperationTable, SaysWhatNanAndInfinitiesGive) {
  for (const OperationInfo& operation : operations()) {
    EXPECT_THAT(operation.details,
                testing::AllOf(testing::HasSubstr("NaN"), testing::ContainsRegex("[Ii]nfinit")))
        << operation.name;
    EXPECT_TRUE(promises.contains(operation.name)) << operation.name << " needs a row above";
  }
}

TEST_P(EveryOperation, GivesWhatItSaysForNanAndInfinities) {
  if (compiles_slowly(context)) GTEST_SKIP() << "needs a GPU or the CPU";
  for (const auto& [name, promise] : promises) {
    for (std::size_t special = 0; special < special_values.size(); ++special) {
      SCOPED_TRACE(testing::Message() << name << " of " << special_values.at(special));
      expect_as_promised(name, special, context);
    }
  }
}

TEST_P(EveryOperation, EndsOnAnImageWithNoFiniteValue) {
  if (compiles_slowly(context)) GTEST_SKIP() << "needs a GPU or the CPU";
  const Volume input = spoilt_with(1).map(PixelType::float32, [](double value) {
    return special_values.at(static_cast<std::size_t>(value) % 3);
  });
  std::vector<std::string> refusing;
  for (const auto& [name, promise] : promises) {
    try {
      result_of(name, input, context);
    } catch (const Error&) {
      refusing.push_back(name);
    }
  }
  EXPECT_THAT(refusing, testing::ElementsAre("bias_field", "correct_bias", "gvf", "relabel"));
}

TEST_P(EveryOperation, TakesOneVoxelOrSaysWhyNot) {
  if (compiles_slowly(context)) GTEST_SKIP() << "needs a GPU or the CPU";
  const Volume input = row_of(PixelType::float32, {3});
  std::vector<std::string> refusing;
  for (const auto& [name, promise] : promises) {
    SCOPED_TRACE(name);
    try {
      const Volume result = result_of(name, input, context);
      EXPECT_TRUE(std::ranges::none_of(result.values, is_special));
      expect_same(result, result_of(name, input, Context({.device = "cpu"})), 1e-5);
    } catch (const Error&) {
      refusing.push_back(name);
    }
  }
  // Their kernel, box and seed do not fit it.
  EXPECT_THAT(refusing, testing::ElementsAre("convolve", "crop", "region_grow"));
}

}  // namespace
}  // namespace voxlane::test
