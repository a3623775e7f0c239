#include "harness.hpp"

#include <cmath>

namespace voxlane::test {

std::vector<std::string> devices_for_itk(bool with_opencl_on_a_cpu) {
  std::vector<std::string> names;
  for (const DeviceInfo& device : devices()) {
    if (!device.available) continue;
    if (device.is_gpu || device.name == "cpu" || with_opencl_on_a_cpu) names.push_back(device.name);
  }
  return names;
}

std::string name_of_device(const testing::TestParamInfo<std::string>& device) {
  std::string name = device.param;
  std::erase(name, ':');
  return name;
}

ItkStatistics Since::operator*() const {
  const ItkStatistics now = itk_statistics();
  return {now.runs - start_.runs, now.handovers - start_.handovers,
          now.fallbacks - start_.fallbacks, now.uploaded_bytes - start_.uploaded_bytes,
          now.downloaded_bytes - start_.downloaded_bytes};
}

void expect_near(const Contents& actual, const Contents& expected, const Tolerance& tolerance) {
  ASSERT_EQ(actual.layout, expected.layout);
  ASSERT_EQ(actual.values.size(), expected.values.size());
  double largest = 0;
  for (const double value : expected.values) largest = std::max(largest, std::abs(value));
  ASSERT_GT(largest, 0) << "the case shows nothing";
  double worst = 0;
  double off = 0;
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double difference = std::abs(actual.values[i] - expected.values[i]);
    worst = std::isnan(difference) ? HUGE_VAL : std::max(worst, difference);
    off += difference > 0 ? 100 / static_cast<double>(actual.values.size()) : 0;
  }
  if (tolerance.levels == 0) {
    EXPECT_LE(worst, tolerance.share * largest)
        << "of " << largest << ", in " << off << "% of the values";
  } else {
    EXPECT_LE(worst, 1);
    EXPECT_LE(off, tolerance.levels);
  }
}

}  // namespace voxlane::test
