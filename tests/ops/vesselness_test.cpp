// vesselness and eigenvalues. tests/itk compares the recursive form with ITK's filter.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "support/frangi.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/tubes.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;
using Symmetric = std::array<Point, 3>;

struct Eigenpair {
  double value;
  Point vector;
};

/// By Jacobi's rotations.
std::vector<Eigenpair> eigenpairs(Symmetric m, int axes) {
  Symmetric vectors{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (int sweep = 0; sweep < (axes == 2 ? 1 : 18); ++sweep) {
    const int p = sweep % 3;
    const int q = (p + 1) % 3;
    const double angle = m[p][q] == 0 ? 0 : std::atan(2 * m[p][q] / (m[p][p] - m[q][q])) / 2;
    const auto turn = [c = std::cos(angle), s = std::sin(angle)](double& a, double& b) {
      a = c * a + s * std::exchange(b, c * b - s * a);
    };
    for (int k = 0; k < 3; ++k) turn(m[p][k], m[q][k]);
    for (int k = 0; k < 3; ++k) turn(m[k][p], m[k][q]);
    for (int k = 0; k < 3; ++k) turn(vectors[p][k], vectors[q][k]);
  }
  std::vector<Eigenpair> pairs(axes);
  for (int i = 0; i < axes; ++i) pairs[i] = {m[i][i], vectors[i]};
  std::ranges::sort(pairs, {}, [](const Eigenpair& pair) { return std::abs(pair.value); });
  return pairs;
}

/// For each voxel in turn.
std::vector<std::vector<Eigenpair>> curvatures_at(const Volume& input, double sigma) {
  const Geometry& grid = input.geometry;
  const int axes = grid.dimension();
  std::array<std::vector<double>, 3> kernels;
  for (int axis = 0; axis < axes; ++axis) {
    const double width = sigma / grid.spacing[axis];
    const auto radius = static_cast<int>(std::lround(4 * width));
    for (int i = -radius; i <= radius; ++i)
      kernels[axis].push_back(std::exp(-i * i / (2 * width * width)));
    const double total = std::reduce(kernels[axis].begin(), kernels[axis].end());
    for (double& weight : kernels[axis]) weight /= total;
  }
  const Volume smooth = convolve(input.map(float64, std::identity()), kernels, "reflect");
  std::vector<std::vector<Eigenpair>> all;
  smooth.each([&](const Index& voxel, int) {
    Symmetric hessian{};
    for (int entry = 0; entry < axes * axes; ++entry) {
      const int a = entry / axes;
      const int b = entry % axes;
      const auto at = [&](int along_a, int along_b) {
        Index place = voxel;
        place[a] += along_a;
        place[b] += along_b;
        return sample(smooth, place, 0, "reflect");
      };
      const double difference = a == b ? at(1, 0) - 2 * at(0, 0) + at(-1, 0)
                                       : (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4;
      hessian[a][b] = sigma * sigma * difference / (grid.spacing[a] * grid.spacing[b]);
    }
    all.push_back(eigenpairs(hessian, axes));
  });
  return all;
}

/// Leaves the pairs in the order of how well they suit the cross-section.
double sato(std::vector<Eigenpair>& pairs, const VesselnessOptions& options) {
  const auto suits = [&](const Eigenpair& pair) { return options.dark ? pair.value : -pair.value; };
  std::ranges::sort(pairs, {}, suits);
  const auto small = static_cast<std::size_t>(options.structure);
  const double across = suits(pairs[small]);
  double measure = std::max(across, 0.0);
  for (std::size_t i = 0; i < small && across > 0; ++i) {
    const double width = across * (suits(pairs[i]) > 0 ? options.alpha : options.beta.value_or(2));
    measure *= std::exp(-pairs[i].value * pairs[i].value / (2 * width * width));
  }
  return measure;
}

std::vector<double> answer_to(std::vector<Eigenpair> pairs, double sigma, double gamma,
                              const VesselnessOptions& options) {
  std::vector<double> values;
  std::ranges::transform(pairs, std::back_inserter(values), &Eigenpair::value);
  std::vector answer{options.method == VesselnessMethod::sato
                         ? sato(pairs, options)
                         : frangi(values, {options.structure, options.dark, options.alpha,
                                           options.beta.value_or(0.5), gamma, options.scaled})};
  if (options.with_scale) answer.push_back(sigma);
  const Point& vector =
      (options.structure == Structure::tube ? pairs.front() : pairs.back()).vector;
  const double largest = std::ranges::max(vector, {}, [](double part) { return std::abs(part); });
  for (std::size_t i = 0; options.with_direction && i < pairs.size(); ++i) {
    answer.push_back(largest > 0 ? vector[i] : -vector[i]);
  }
  return answer;
}

Volume plain_vesselness(const Volume& input, const VesselnessOptions& options) {
  std::map<double, std::vector<std::vector<Eigenpair>>> scales;
  double largest_norm = 0;
  for (const double sigma : options.sigmas) {
    for (const auto& pairs : scales[sigma] = curvatures_at(input, sigma)) {
      const double third = pairs.size() == 3 ? pairs[2].value : 0;
      largest_norm = std::max(largest_norm, std::hypot(pairs[0].value, pairs[1].value, third));
    }
  }
  Volume best{input.geometry, filtered_type(input.type),
              1 + options.with_scale + options.with_direction * input.geometry.dimension()};
  for (const auto& [sigma, voxels] : scales) {
    for (std::size_t i = 0; i < voxels.size(); ++i) {
      const auto answer =
          answer_to(voxels[i], sigma, options.gamma.value_or(largest_norm / 2), options);
      double& kept = best.values[i * answer.size()];
      if (answer[0] > kept) std::ranges::copy(answer, &kept);
    }
  }
  return best;
}

/// Second differences lose about a digit of the smoothed image's precision, and a direction more.
Case vesselness_case(std::string name, const Index& size, PixelType type,
                     const VesselnessOptions& options) {
  return {std::move(name), noise(oblique(size), type),
          [=](const Image& image, const Context&) { return vesselness(image, options); },
          [=](const Volume& input) { return plain_vesselness(input, options); },
          type == float64 ? 1e-10 : 2e-5};
}

const Cases vesselness_cases("vesselness", [](CaseList& list) {
  using enum VesselnessMethod;
  list.push_back(vesselness_case("small", {67, 5, 3}, float32, {.sigmas = {0.6}, .gamma = 9}));
  list.push_back(vesselness_case("of_tubes", {67, 11, 19}, float32, {.sigmas = {1.2, 0.6}}));
  list.push_back(vesselness_case("of_sato_in_a_slice", {67, 35, 1}, int16,
                                 {.sigmas = {0.6, 1.2}, .method = sato}));
  list.push_back(vesselness_case("with_scale_and_direction", {67, 7, 19}, float64,
                                 {.sigmas = {0.6, 1.2},
                                  .method = sato,
                                  .alpha = 9,
                                  .beta = 99,
                                  .with_scale = true,
                                  .with_direction = true}));
  list.push_back(vesselness_case("extra_of_dark_sheets", {67, 7, 19}, float64,
                                 {.sigmas = {0.8, 1.5},
                                  .structure = Structure::sheet,
                                  .dark = true,
                                  .scaled = true,
                                  .with_direction = true}));
  list.push_back(vesselness_case("extra_of_sato_sheets", {35, 7, 19}, float32,
                                 {.method = sato, .structure = Structure::sheet, .beta = 1}));
  list.push_back(vesselness_case("extra_of_sato_blobs", {35, 7, 19}, float32,
                                 {.sigmas = {1}, .method = sato, .structure = Structure::blob}));
  list.push_back(vesselness_case("extra_of_lines", {67, 35, 1}, float64,
                                 {.with_scale = true, .with_direction = true}));
  list.push_back(vesselness_case("extra_of_a_column", {1, 2, 37}, float32,
                                 {.sigmas = {2}, .structure = Structure::sheet}));
  const Volume flat = Volume{oblique({9, 7, 5})}.map(float32, [](double) { return 1000; });
  list.push_back(written_out("extra_of_a_constant", flat, "vesselness", Volume{flat.geometry}));
});

Case eigenvalues_case(std::string name, const Index& size, PixelType type) {
  const int axes = size[2] == 1 ? 2 : 3;
  const auto reference = [axes](const Volume& tensors) {
    Volume values{tensors.geometry, filtered_type(tensors.type), axes};
    values.each([&](const Index& voxel, int component) {
      Symmetric m{};
      for (int a = 0, entry = 0; a < axes; ++a) {
        for (int b = a; b < axes; ++b) m[a][b] = m[b][a] = tensors.at(voxel, entry++);
      }
      values.at(voxel, component) = eigenpairs(m, axes)[component].value;
    });
    return values;
  };
  return {std::move(name), noise(oblique(size), type, axes * (axes + 1) / 2), "eigenvalues",
          reference};
}

const Cases eigenvalues_cases("eigenvalues", [](CaseList& list) {
  list.push_back(eigenvalues_case("of_a_volume", {67, 7, 3}, float32));
  list.push_back(eigenvalues_case("extra_of_a_slice", {67, 7, 1}, float64));
  list.push_back(written_out("extra_of_nothing_or_no_number",
                             {{.size = {3, 1, 1}}, float32, 3, {0, 0, 0, -9, nan, 0, -inf, 0, 0}},
                             "eigenvalues",
                             {{.size = {3, 1, 1}}, float32, 2, {0, 0, nan, nan, nan, nan}}));
});

TEST(Vesselness, AnswersAlikeToTubesAlongEachAxisAtTheirOwnScale) {
  const Geometry grid{.size = {49, 49, 13}, .spacing = {0.5, 0.5, 2}};
  const Context context({.device = "cpu"});
  for (const double radius : {1.0, 2.0, 4.0}) {
    for (int axis = 0; axis < 3; ++axis) {
      SCOPED_TRACE(testing::Message() << "radius " << radius << " along " << axis);
      Tube tube{{12, 12, 12}, {12, 12, 12}, radius};
      tube.from[axis] = -9;
      tube.to[axis] = 33;
      const Image found = vesselness(drawn(grid, {tube}).image(), {.sigmas = {2.8, 0.7, 1.4, 5.6},

                                                                   .with_scale = true,
                                                                   .with_direction = true});
      const auto middle = crop(found, {{24, 24, 6}, 1}).to_vector<float>(context);
      // Slices 2 mm apart cannot show how thin the thinnest is.
      const bool is_resolved = radius > 1 || axis == 2;
      EXPECT_NEAR(middle[0], 0.75, is_resolved ? 0.2 : 0.4);
      EXPECT_FLOAT_EQ(middle[1], is_resolved ? 0.7 * radius : 1.4);
      EXPECT_NEAR(middle[2 + axis], 1, 1e-6);
    }
  }
}

TEST(Vesselness, TakesItsScalesInEitherOrder) {
  const Image scan = noise({.size = {23, 21, 19}}).image();
  const Context context({.device = "cpu"});
  EXPECT_EQ(vesselness(scan, {.sigmas = {1, 2, 3}, .with_scale = true}).to_vector<float>(context),
            vesselness(scan, {.sigmas = {3, 2, 1}, .with_scale = true}).to_vector<float>(context));
}

TEST(Vesselness, TakesNoMoreMemoryForMoreScales) {
  const Image scan = noise({.size = {128, 128, 128}}, uint8).image();
  const auto peak_for = [&](std::vector<double> sigmas, int64_t budget) {
    const Context context({.device = "cpu", .memory = budget});
    const auto values = vesselness(scan, {std::move(sigmas)}).to_vector<float>(context);
    return std::pair(context.statistics().peak_bytes, values);
  };
  const auto [peak, values] = peak_for({1, 1.2, 1.5, 2, 2.5}, 0);
  EXPECT_LE(peak, peak_for({1, 2.5}, 0).first + 64);
  const auto [tiled_peak, tiled_values] = peak_for({1, 1.2, 1.5, 2, 2.5}, 4 << 20);
  EXPECT_LE(tiled_peak, 4 << 20);
  EXPECT_TRUE(tiled_values == values);
}

TEST(Vesselness, NamesABadArgument) {
  const Volume flat{{.size = {8, 8, 1}}};
  EXPECT_THAT(error_from(flat, "vesselness sigmas=1,0"), HasSubstr("sigmas must be over 0"));
  EXPECT_THAT(error_from(flat, "vesselness structure=sheet"), HasSubstr("has no sheets"));
  EXPECT_THAT(error_from(flat, "vesselness structure=blob with_direction=true"),
              HasSubstr("no direction"));
  EXPECT_THAT(error_from(flat, "vesselness method=sato gamma=2"), HasSubstr("neither gamma"));
  EXPECT_THAT(error_from(flat, "gradient vesselness"), HasSubstr("has 2 components"));
  EXPECT_THAT(error_from([&] { vesselness(flat.image(), {.sigmas = {}}); }),
              HasSubstr("at least one"));
}

}  // namespace
}  // namespace voxlane::test
