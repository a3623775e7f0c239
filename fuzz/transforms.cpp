// ITK's transforms as text and in MATLAB's format, and resampling through them.

#include "harness.hpp"

namespace voxlane::fuzz {
namespace {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string matlab_column(const std::string& name, const std::vector<double>& values) {
  const auto count = [](const auto& each) { return static_cast<std::uint32_t>(each.size()); };
  return bytes_of<std::uint32_t>({0, count(values), 1, 0, count(name) + 1}) + name + '\0' +
         bytes_of(values);
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string matlab = matlab_column("AffineTransform_double_2_2", {0, 1, -1, 0, 2, 3}) +
                             matlab_column("fixed", {1, 1});
  std::string spline = "Transform: BSplineTransform_double_2_2\nParameters:";
  for (int i = 0; i < 32; ++i) spline += " 0.5";
  return {matlab, spline + "\nFixedParameters: 4 4 -5 -5 5 5 1 0 0 1\n",
          "#Insight Transform File V1.0\r\n#Transform 0\nTransform: CompositeTransform_double_3_3\n"
          "#Transform 1\nTransform: Euler3DTransform_double_3_3\nParameters: 0.1 0 0 1 2 3\n"
          "FixedParameters: 0 0 0 0\n#Transform 2\nTransform: VersorRigid3DTransform_float_3_3\n"
          "Parameters: 0.1 0 0 1 2 3\nFixedParameters: 1 1 1\n",
          "Transform: DisplacementFieldTransform_double_2_2\nParameters: 1 0 1 0 0 1 0 1\n"
          "FixedParameters: 2 2 0 0 3 3 1 0 0 1\n"};
}

void take(const std::string& input) {
  const bool is_text = input.find('\0') == std::string::npos;
  const Transform transform = read_transform(file_with(input, is_text ? ".tfm" : ".mat"));
  resample(small_image(), {.transform = transform}).evaluate(Context(impatient()));
}

}  // namespace voxlane::fuzz
