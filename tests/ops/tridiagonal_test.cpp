#include "voxlane/tridiagonal.hpp"

#include <gmock/gmock.h>

#include "support/cases.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;

/// The right-hand side is made from the solution, so no other solver is needed. All are whole
/// numbers.
Case known_solution(const std::string& name, const Index& size, int axis,
                    PixelType type = float32) {
  const auto whole = [&](unsigned seed, double scale, double shift) {
    return noise(oblique(size), float32, 1, seed).map(type, [=](double v) {
      return std::round(v * scale) + shift;
    });
  };
  const Volume solution = whole(1, 1, 0);
  Volume lower = whole(2, 0.1, 0);
  Volume upper = whole(3, 0.1, 0);
  const Volume diagonal = whole(4, 0.03, 25);
  Volume sides = solution;
  sides.each([&](const Index& voxel, int) {
    sides.at(voxel) *= diagonal.at(voxel);
    for (const auto& [factors, step] : {std::pair(&lower, -1), {&upper, 1}}) {
      Index other = voxel;
      other[axis] += step;
      if (other[axis] < 0 || other[axis] == size[axis]) {
        factors->at(voxel) = nan;
      } else {
        sides.at(voxel) += factors->at(voxel) * solution.at(other);
      }
    }
  });
  const auto work = [=](const Image& image, const Context&) {
    return solve_tridiagonal(
        image, {lower.image(), diagonal.image(), upper.image(), static_cast<Axis>(axis)});
  };
  return {fmt::format("{}_along_{}", name, "xyz"[axis]), sides, work,
          [=](const Volume&) { return solution; }};
}

const Cases tridiagonal_cases("tridiagonal", [](CaseList& list) {
  list.push_back(known_solution("small", {37, 5, 2}, 0));
  list.push_back(known_solution("many", {67, 35, 3}, 1));
  list.push_back(known_solution("of_70000x2x2", {70000, 2, 2}, 0));
  list.push_back(known_solution("extra_of_2x2x70000", {2, 2, 70000}, 2));
  list.push_back(known_solution("extra_long", {67, 1041, 2}, 1));
  list.push_back(known_solution("extra_many", {67, 5, 517}, 2));
  list.push_back(known_solution("extra_short", {3, 301, 2}, 0));
  list.push_back(known_solution("extra_of_one_row", {67, 5, 1}, 2));
  list.push_back(known_solution("extra_in_float64", {2049, 3, 1}, 0, float64));
  list.push_back(known_solution("extra_in_float64", {35, 3, 67}, 2, float64));
});

TEST(Tridiagonal, RefusesAnotherGrid) {
  const Image row = noise({{9, 1, 1}}).image();
  EXPECT_THAT(error_from([&] { solve_tridiagonal(row, {row, row, noise({{8, 1, 1}}).image()}); }),
              testing::HasSubstr("different grids"));
}

}  // namespace
}  // namespace voxlane::test
