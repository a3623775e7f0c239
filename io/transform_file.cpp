// ITK knows what each kind of transform's parameters mean. voxlane reads the files itself, because
// ITK's readers take a list that is cut short.

#include "transform_file.hpp"

#include <itkTransform.h>
#include <itkTransformFactoryBase.h>

#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>

#include "itk_lock.hpp"
#include "text.hpp"
#include "transform_hdf5.hpp"
#include "typed_text.hpp"

namespace voxlane::io {
namespace {

std::string bytes_in_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_with_errno();
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<SavedTransform> transforms_in_text(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    refuse("it is UTF-16; save it as UTF-8");
  std::vector<SavedTransform> all;
  bool is_announced = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t left = text.size();
    const std::string_view line = take_line(text);
    // Nothing else shows that the last number has all its digits.
    if (line.size() == left && !all.empty() && !trimmed(line).empty())
      refuse("it seems cut short: its last line has no line break");

    const std::string_view key = trimmed(line.substr(0, line.find(':')));
    std::istringstream words{std::string(between(line, ":", '\n'))};
    if (key.starts_with("#Transform ")) is_announced = true;
    if (key == "Transform") {
      words >> all.emplace_back().type;
      is_announced = false;
    }
    if (all.empty() || (key != "Parameters" && key != "FixedParameters")) continue;
    auto& numbers = key == "Parameters" ? std::get<0>(all.back().parameters) : all.back().fixed;
    for (std::string word; words >> word;) numbers.push_back(typed_number(word, number));
  }
  if (is_announced) refuse("it is cut short: a transform is announced, and does not follow");
  return all;
}

/// Takes `count` values off the front of `bytes`.
template <class Stored, class Value = Stored>
std::vector<Value> take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size() / sizeof(Stored)) refuse("it is cut short");
  std::vector<Value> values(count);
  for (Value& value : values) {
    Stored stored{};
    std::memcpy(&stored, bytes.data(), sizeof stored);
    bytes.remove_prefix(sizeof stored);
    value = stored;
  }
  return values;
}

/// Takes a matrix of MATLAB's level 4 format, and gives its name and its numbers.
std::pair<std::string, std::vector<double>> take_matrix(std::string_view& bytes) {
  constexpr std::uint32_t doubles = 0;
  constexpr std::uint32_t floats = 10;
  const std::vector header = take<std::uint32_t>(bytes, 5);
  const std::uint32_t type = header[0];
  const std::uint32_t rows = header[1];
  const std::uint32_t columns = header[2];
  const bool is_complex = header[3] != 0;
  if ((type != doubles && type != floats) || columns != 1 || is_complex)
    refuse("it is not ITK's kind of MATLAB file: level 4, little-endian, with columns of reals");
  const std::vector name = take<char>(bytes, header[4]);
  std::vector numbers =
      type == floats ? take<float, double>(bytes, rows) : take<double>(bytes, rows);
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
    refuse("it has a parameter that is not finite");
  return {std::string(trimmed({name.data(), name.size()})), std::move(numbers)};
}

/// Each has a matrix of parameters that is named after its type, and then one of fixed ones.
std::vector<SavedTransform> transforms_in_matlab(std::string_view bytes) {
  std::vector<SavedTransform> all;
  while (!bytes.empty()) {
    auto [type, parameters] = take_matrix(bytes);
    all.push_back({std::move(type), std::move(parameters), take_matrix(bytes).second});
  }
  return all;
}

template <unsigned Dimension>
Transform linear_transform(const SavedTransform& saved) {
  using ItkTransform = itk::Transform<double, Dimension, Dimension>;
  std::string type = saved.type;
  if (const auto at = type.find("_float_"); at != std::string::npos)
    type.replace(at, 7, "_double_");
  // ANTs and ITK-SNAP save an affine map under the name of its base class.
  if (saved.is("MatrixOffsetTransformBase")) type.replace(0, type.find('_'), "AffineTransform");
  itk::TransformFactoryBase::GetFactory();
  const itk::LightObject::Pointer made = itk::ObjectFactoryBase::CreateInstance(type.c_str());
  if (!made) refuse("ITK knows no {}", saved.type);
  made->UnRegister();  // the factory leaves a count for its caller
  auto* transform = dynamic_cast<ItkTransform*>(made.GetPointer());
  // This one says that it is linear, as its base class is.
  if (!transform || !transform->IsLinear() || saved.is("AzimuthElevationToCartesianTransform")) {
    refuse("{} is not linear, a cubic BSplineTransform or a DisplacementFieldTransform",
           saved.type);
  }
  // Older files lack Euler3DTransform's fourth.
  const std::size_t fixed = transform->GetFixedParameters().size();
  saved.expect_counts(transform->GetNumberOfParameters(), std::min<std::size_t>(fixed, Dimension),
                      fixed);
  const auto as_itk = [](const auto& numbers) {
    typename ItkTransform::ParametersType list(numbers.size());
    std::ranges::copy(numbers, list.begin());
    return list;
  };
  try {
    transform->SetFixedParameters(as_itk(saved.fixed));
    transform->SetParametersByValue(std::visit(as_itk, saved.parameters));
    // ITK 5.2's VersorTransform turns about its centre only if that is set last.
    transform->SetFixedParameters(as_itk(saved.fixed));
  } catch (const itk::ExceptionObject&) {
    refuse("its parameters are not those of a {}", saved.type);
  }

  std::array<double, 9> matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};
  Point offset{};
  for (unsigned column = 0; column < Dimension; ++column) {
    typename ItkTransform::InputVectorType unit(0.0);
    unit[column] = 1;
    for (unsigned row = 0; row < Dimension; ++row)
      matrix[3 * row + column] = transform->TransformVector(unit)[row];
    offset[column] = transform->TransformPoint(typename ItkTransform::InputPointType(0.0))[column];
  }
  return Transform::affine(matrix, offset);
}

/// The fixed parameters are the grid's size, origin, spacing and direction. It takes the
/// parameters.
Image vectors_of(SavedTransform& saved, bool is_planar) {
  const std::size_t dimension = saved.dimension();
  double count = static_cast<double>(dimension);
  for (std::size_t axis = 0; axis < std::min(dimension, saved.fixed.size()); ++axis) {
    if (saved.fixed[axis] < 1) refuse("{} has an empty grid", saved.type);
    count *= std::floor(saved.fixed[axis]);
  }
  saved.expect_counts(count, dimension * (3 + dimension), dimension * (3 + dimension));
  Geometry grid;
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    grid.size[axis] = static_cast<std::int64_t>(saved.fixed[axis]);
    grid.origin[axis] = saved.fixed[dimension + axis];
    grid.spacing[axis] = saved.fixed[2 * dimension + axis];
    std::copy_n(&saved.fixed[(3 + axis) * dimension], dimension, &grid.direction[3 * axis]);
  }
  const auto image_of = [&](auto& listed) {
    if (!is_planar) return Image(std::move(listed), grid, static_cast<int>(dimension));
    auto values = listed;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = listed[i % dimension * grid.voxel_count() + i / dimension];
    return Image(std::move(values), grid, static_cast<int>(dimension));
  };
  return std::visit(image_of, saved.parameters);
}

Transform transform_of(SavedTransform& saved) {
  // ITK writes none, and an empty one that is given parameters crashes it.
  if (saved.is("CompositeTransform")) refuse("it has a CompositeTransform within another");
  if (saved.is("BSplineTransform")) {
    // Any other order is added to the name, as in "BSplineTransform_double_3_3_2".
    if (std::ranges::count(saved.type, '_') > 3) refuse("{} is not cubic", saved.type);
    return Transform::bspline(vectors_of(saved, true));
  }
  // The others are fields too, and differ only in how a registration updates them.
  if (saved.is("DisplacementFieldTransform") ||
      saved.is("GaussianSmoothingOnUpdateDisplacementFieldTransform") ||
      saved.is("BSplineSmoothingOnUpdateDisplacementFieldTransform"))
    return Transform::displacement(vectors_of(saved, false));
  return saved.dimension() == 3 ? linear_transform<3>(saved) : linear_transform<2>(saved);
}

}  // namespace

std::optional<Transform> read_transform_file(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  std::vector<SavedTransform> all;
  if (extension == ".h5" || extension == ".hdf5") {
    all = transforms_in_hdf5(path);
  } else if (extension == ".tfm" || extension == ".txt") {
    all = transforms_in_text(bytes_in_file(path));
  } else if (extension == ".mat") {
    all = transforms_in_matlab(bytes_in_file(path));
  } else {
    return {};
  }
  if (all.empty()) refuse("it holds none of ITK's transforms");
  // Each link copies the chain before it.
  constexpr std::size_t most_links = 1000;
  if (all.size() > most_links + 1)
    refuse("it holds {} transforms, and a chain has at most {}", all.size() - 1, most_links);
  const bool is_chain = all[0].is("CompositeTransform");
  if (all.size() > 1 && !is_chain)
    refuse("it holds {} transforms, and no order for them", all.size());
  if (all.size() == 1 && is_chain) {
    refuse("its CompositeTransform has no transforms in it{}",
           extension == ".mat" ? "; ITK leaves them out of a .mat file, so save it as .tfm" : "");
  }
  const ItkLock lock;
  // ITK applies the last one first.
  Transform chain;
  for (std::size_t i = all.size(); i-- > (is_chain ? 1 : 0);)
    chain = chain.then(transform_of(all[i]));
  return chain;
}

}  // namespace voxlane::io
