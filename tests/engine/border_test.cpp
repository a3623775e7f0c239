#include "core/border.hpp"

#include <gtest/gtest.h>

namespace voxlane::test {
namespace {

TEST(BorderSpan, IsTheLeastThatHoldsEveryIndex) {
  for (const Border border : {Border::nearest, Border::reflect, Border::mirror, Border::wrap}) {
    for (int64_t extent = 1; extent < 7; ++extent) {
      for (int64_t first = -30; first < 30; ++first) {
        std::pair<int64_t, int64_t> seen(extent, -1);
        for (int64_t last = first; last < 30; ++last) {
          const int64_t index = border_index(border, last, extent);
          seen = {std::min(seen.first, index), std::max(seen.second, index)};
          ASSERT_EQ(border_span(border, first, last, extent), seen);
        }
      }
    }
  }
}

}  // namespace
}  // namespace voxlane::test
