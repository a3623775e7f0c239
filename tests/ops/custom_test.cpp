#include "voxlane/custom.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "device/opencl/build_log.hpp"
#include "support/cases.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using enum PixelType;

Case formula_case(std::string name, const Volume& a, const Volume& b, PixelType result_type,
                  const std::string& formula, double (*reference)(double, double)) {
  return {
      std::move(name), a,
      [=](const Image& image, const Context&) { return expression(image, {formula, b.image()}); },
      [=](const Volume& volume) {
        Volume result{volume.geometry, result_type, volume.components};
        result.each(
            [&](const Index& v, int c) { result.at(v, c) = reference(volume.at(v, c), b.at(v)); });
        return result;
      },
      rounding(result_type)};
}

const Cases expression_cases("expression", [](CaseList& list) {
  const Geometry grid = oblique({67, 35, 3});
  const std::string formula =
      "if(a > 0 && b != 7, log(a) * sqrt(abs(b)), -a / 4) + exp(b / 40) - min(a, b)^2 / 500"
      " + max(a, 1)^0.7";
  const auto reference = [](double a, double b) {
    return (a > 0 && b != 7 ? std::log(a) * std::sqrt(std::abs(b)) : -a / 4) + std::exp(b / 40) -
           std::pow(std::min(a, b), 2) / 500 + std::pow(std::max(a, 1.0), 0.7);
  };
  const Volume b = noise(grid, int8, 1, 2);
  list.push_back(formula_case("of_two_images", noise(grid), b, float32, formula, reference));
  list.push_back(formula_case("extra_of_vectors_in_float64", noise(grid, float64, 2), b, float64,
                              formula, reference));
  list.push_back(written_out("extra_rounds",
                             row_of(float32, {-2.5, -0.25, 0.49999997, 1.5, 3, inf, nan}),
                             "expression formula=\"100 * floor(a) + 10 * ceil(a) + round(a)\"",
                             row_of(float32, {-323, -100, 10, 122, 333, inf, nan})));
  list.push_back(written_out("extra_leaves_nan_in_the_branch_not_taken",
                             row_of(float32, {-1, 0, 1, nan}),
                             "expression formula=if(a>0,log(a),5)", row_of(float32, {5, 5, 0, 5})));
});

/// Reads past the radius and the image, and past the parameters.
constexpr const char* weighted_box = R"(
FUNCTION Real compute(Voxel v) {
  Real sum = 0;
  for (int dz = -RADIUS_Z; dz <= RADIUS_Z; ++dz)
    for (int dy = -RADIUS_Y; dy <= RADIUS_Y; ++dy)
      for (int dx = -RADIUS_X; dx <= RADIUS_X; ++dx)
        sum += parameter(v, dx + 1) * a_at(v, dx, dy, dz);
  sum += a_at(v, 2147483647, -2147483647 - 1, 9) - b_at(v, -50, 1, -1) + v.a - 2 * v.b;
  return sum + v.x * v.spacing.x + v.y * v.spacing.y + (v.size.z - v.z) * v.spacing.z;
})";

Volume weighted_box_of(const Volume& a, const Volume& b, PixelType type) {
  const Geometry& grid = a.geometry;
  Volume result{grid, type, a.components};
  result.each([&](const Index& v, int c) {
    double sum = sample(a, moved(v, {2, -1, 1}), c, "nearest") -
                 sample(b, moved(v, {-2, 1, -1}), 0, "nearest") + a.at(v, c) - 2 * b.at(v);
    for_each_offset({2, 1, 1}, [&](const Index& step) {
      constexpr std::array weights{0.0, 0.5, -1.25, 2.0, 0.0};
      sum += weights.at(step[0] + 2) * sample(a, moved(v, step), c, "nearest");
    });
    const Index steps{v[0], v[1], grid.size[2] - v[2]};
    for (int axis = 0; axis < 3; ++axis)
      sum += static_cast<double>(steps[axis]) * grid.spacing[axis];
    result.at(v, c) = sum;
  });
  return result;
}

const Cases run_kernel_cases("run_kernel", [](CaseList& list) {
  const auto add = [&](const char* name, const Volume& a, PixelType real) {
    const Volume b = noise(a.geometry, uint8, 1, 2);
    list.push_back(
        {name, a,
         [=](const Image& image, const Context&) {
           return run_kernel(image, {weighted_box, b.image(), {0.5, -1.25, 2}, {2, 1, 1}});
         },
         [=](const Volume& volume) { return weighted_box_of(volume, b, real); }, rounding(real)});
  };
  add("reads_within_its_radius", noise(oblique({67, 35, 7})), float32);
  add("small_vectors", noise(oblique({35, 9, 2}), float32, 2), float32);
  add("extra_in_float64", noise(oblique({67, 35, 7}), int32), float64);
  list.push_back(written_out(
      "extra_between_fused_steps", row_of(uint16, {1, 4, 9}),
      [](const Image& image, const Context&) {
        const std::string source =
            "FUNCTION Real compute(Voxel v) { return a_at(v, 1, 0, 0) - v.a; }";
        return run_kernel(image * 2, {.source = source, .radius = 1}) + image;
      },
      row_of(float32, {7, 14, 9})));
});

float formula_at(const std::string& formula, double a) {
  return expression(row_of(float32, {a}).image(), {formula})
      .to_vector<float>(Context({.device = "cpu"}))[0];
}

std::string formula_refusal(const std::string& formula) {
  return error_from([&] { expression(row_of(float32, {1}).image(), {formula}); });
}

TEST(Expression, BindsAsMathematicsDoes) {
  const std::vector<std::pair<std::string, float>> formulas{{"a", 3},
                                                            {"7", 7},
                                                            {" ( a )\n", 3},
                                                            {"1 + a * 2", 7},
                                                            {"10 - a - 2", 5},
                                                            {"36 / a / 2", 6},
                                                            {"-a^2", -9},
                                                            {"(-a)^3", -27},
                                                            {"(a+1)^-2", 0.0625},
                                                            {"a^0", 1},
                                                            {"a^1", 3},
                                                            {"2 - -a", 5},
                                                            {"+.5e1*a", 15},
                                                            {"a + 1 > 3", 1},
                                                            {"a <= 3", 1},
                                                            {"a >= 4", 0},
                                                            {"a == 3", 1},
                                                            {"a != 3", 0},
                                                            {"!a + !0", 1},
                                                            {"a || a && 0", 1},
                                                            {"a && -a", 1},
                                                            {"0 || a < 3", 0},
                                                            {"if(a - 3, 1, 2)", 2}};
  for (const auto& [formula, value] : formulas) EXPECT_EQ(formula_at(formula, 3), value) << formula;
  EXPECT_NEAR(formula_at("2^a^2", 3), 512, 512 * rounding(float32));
}

TEST(Expression, KeepsTheWholeRangeOfItsFunctions) {
  for (const double a : {-87.0, -10.0, 0.0, 0.125, 10.0, 88.0}) {
    EXPECT_NEAR(formula_at("exp(a)", a) / std::exp(a), 1, 4e-7) << a;
  }
  EXPECT_EQ(formula_at("exp(a)", 1000), inf);
  EXPECT_EQ(formula_at("exp(a)", -inf), 0);
  EXPECT_TRUE(std::isnan(formula_at("exp(a)", nan)));
  EXPECT_EQ(formula_at("a^a", 0), 1);
  EXPECT_EQ(formula_at("a^1.5", 0), 0);
  EXPECT_TRUE(std::isnan(formula_at("a^1.5", -1)));
  EXPECT_EQ(formula_at("1 / abs(-a)", 0), inf);
}

TEST(Expression, SaysWhereAMistakeIs) {
  EXPECT_EQ(formula_refusal("1 + sqr(a)"),
            "expression: at character 5: unknown name 'sqr'; did you mean 'sqrt'?");
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "give a formula"},
      {"x", "there are a, b, abs"},
      {"a +", "ends where a value belongs"},
      {"(a", "ends where ')' belongs"},
      {"a)", "character 2: ')' stands where an operator belongs"},
      {"2a", "character 2: 'a' stands where an operator"},
      {"a * .", "character 5: '.' stands where a value"},
      {"a = 1", "compare with =="},
      {"a * 0,5", "decimals with a point"},
      {"0 < a < 5", "character 7: join two comparisons with &&"},
      {"max(a)", "max takes 2 values, not 1"},
      {"log a", "where '(' belongs"},
      {"a - b", "character 5: b is the value of `with`"},
      {"a * 1e39", "character 5: the number is beyond float32"},
      {"a \xC3\x97 2", "character 3: a formula has only plain ASCII"},
      {"a; }", "character 2"}};
  for (const auto& [formula, message] : mistakes) {
    EXPECT_THAT(formula_refusal(formula), HasSubstr(message)) << formula;
  }
  const Image image = row_of(uint8, {1}).image();
  EXPECT_THAT(error_from([&] { expression(image, {"a", image}); }), HasSubstr("has no b"));
  EXPECT_THAT(error_from([&] { expression(image, {"b", row_of(uint8, {1, 2}).image()}); }),
              HasSubstr("different grids"));
}

TEST(Expression, RefusesWhatIsTooDeepOrTooLong) {
  for (const char* opening : {"(", "-", "abs(", "a^"}) {
    std::string formula;
    for (int i = 0; i < 100'000; ++i) formula += opening;
    EXPECT_THAT(formula_refusal(formula + 'a'), HasSubstr("nests over")) << opening;
  }
  std::string sum = "a";
  std::string numbers = "a";
  for (int i = 1; i < 100'000; ++i) {
    sum += "+a";
    numbers += '+' + std::to_string(i);
    if (i == 120) {
      EXPECT_EQ(formula_at(sum, 2), 242);
    }
    if (i == 50) {
      EXPECT_THAT(formula_refusal(numbers), HasSubstr("too long"));
    }
  }
  EXPECT_THAT(formula_refusal(sum), HasSubstr("too long"));
  EXPECT_LT(formula_refusal(std::string(100'000, 'q')).size(), 200U);
}

TEST(Expression, IsAStepThatFusesWithItsNeighbours) {
  const Context context({.device = "cpu"});
  const Pipeline steps =
      parse_steps(split_steps("add value=1 expression formula=\"if(a == 2, b, -a)\" with=second "
                              "expression formula=a cast type=int8"),
                  [](const std::string& /*name*/) { return row_of(uint8, {7, 8}).image(); });
  EXPECT_THAT(steps(row_of(uint8, {1, 2}).image()).to_vector<std::int8_t>(context),
              ElementsAre(7, -3));
  EXPECT_EQ(context.statistics().kernel_launches, 1);
}

TEST(Expression, CanGiveEitherImageAsItIs) {
  const Context context({.device = "cpu"});
  const Image a = row_of(float32, {1}).image() + 1;
  const Image b = row_of(float32, {5}).image() + 1;
  EXPECT_THAT(expression(a, {"b", b}).to_vector<float>(context), ElementsAre(6));
  EXPECT_THAT(expression(a, {"a * b^0", b}).to_vector<float>(context), ElementsAre(2));
}

VOXLANE_DEVICE_SUITE(RunKernel);

TEST_P(RunKernel, NamesTheCallersLineAndGoesOn) {
  const Image image = row_of(float32, {1, 2}).image();
  const std::string wrong =
      "// Scales.\r\nFUNCTION Real compute(Voxel v) {\r\n  return gain * v.a;\r\n}";
  const std::string message = error_from([&] { run_kernel(image, {wrong}).evaluate(context); });
  if (GetParam() == "cpu") {
    EXPECT_THAT(message, HasSubstr("needs a CUDA or OpenCL device"));
    EXPECT_THAT((image + 1).to_vector<float>(context), ElementsAre(2, 3));
    return;
  }
  EXPECT_THAT(message, testing::AllOf(HasSubstr("gain"), ContainsRegex("[:(]3[:)]")));
  const std::string right =
      "FUNCTION Real compute(Voxel v) { return parameter(v, 0) * v.a; } // \\";
  for (const float gain : {3.0F, 5.0F}) {
    EXPECT_THAT(
        run_kernel(image, {.source = right, .parameters = {gain}}).to_vector<float>(context),
        ElementsAre(gain, 2 * gain));
  }
}

TEST(BuildLog, NamesTheLinesThatNvidiaCountsThrough) {
  const std::string source = "a\n#line 1 \"source\"\nb\r\nc\n#line 1 \"hooks\"\nd\n";
  EXPECT_EQ(with_named_lines("<kernel>:4:2: x\n c\n<kernel>:6:1: y\n<kernel>:99: z\n", source),
            "source:2:2: x\n c\nhooks:1:1: y\n<kernel>:99: z\n");
}

TEST(RunKernelArguments, AreCheckedAtOnce) {
  const Image image = row_of(float32, {1, 2}).image();
  const auto refusal = [&](const RunKernelOptions& options) {
    return error_from([&] { run_kernel(image, options); });
  };
  EXPECT_THAT(refusal({}), HasSubstr("must define FUNCTION Real compute(Voxel v)"));
  EXPECT_THAT(refusal({std::string("c\0o\0", 4)}), HasSubstr("UTF-8"));
  EXPECT_THAT(refusal({.source = weighted_box, .radius = -1}), HasSubstr("cannot be negative"));
  EXPECT_THAT(refusal({.source = weighted_box, .parameters = {1e39}}), HasSubstr("cannot hold"));
  EXPECT_THAT(refusal({weighted_box, row_of(uint8, {1}).image()}), HasSubstr("different grids"));
  EXPECT_THAT(refusal({weighted_box, Volume{image.geometry(), uint8, 3}.image()}),
              HasSubstr("3 components"));
}

}  // namespace
}  // namespace voxlane::test
