// ITK knows what each kind of transform's parameters mean. voxlane reads the text itself, because
// ITK's reader takes a list that is cut short.

#include "transform_file.hpp"

#include <itkMatlabTransformIO.h>
#include <itkTransform.h>
#include <itkTransformFactoryBase.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "itk_header.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

struct SavedTransform {
  /// As "AffineTransform_double_3_3".
  std::string type;
  std::vector<double> parameters{};
  std::vector<double> fixed{};

  bool is(std::string_view kind) const { return type.substr(0, type.find('_')) == kind; }

  std::size_t dimension() const {
    if (type.ends_with("_3_3") || type.ends_with("_3")) return 3;
    if (type.ends_with("_2_2") || type.ends_with("_2")) return 2;
    refuse("{} is not a 2D or 3D transform", type);
  }

  void expect_counts(double of_parameters, std::size_t least_fixed, std::size_t most_fixed) const {
    if (static_cast<double>(parameters.size()) != of_parameters) {
      refuse("{} takes {} parameters here, and has {}", type, of_parameters, parameters.size());
    }
    if (fixed.size() < least_fixed || fixed.size() > most_fixed) {
      refuse("{} takes {} fixed parameters, and has {}", type, most_fixed, fixed.size());
    }
  }
};

std::vector<SavedTransform> transforms_in_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_with_errno();
  std::vector<SavedTransform> all;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line.substr(std::min(line.find(':'), line.size() - 1) + 1));
    const std::string_view key = trimmed(std::string_view(line).substr(0, line.find(':')));
    if (key == "Transform") words >> all.emplace_back().type;
    if (all.empty() || (key != "Parameters" && key != "FixedParameters")) continue;
    auto& numbers = key == "Parameters" ? all.back().parameters : all.back().fixed;
    for (std::string word; words >> word;) numbers.push_back(parse_number(word));
  }
  return all;
}

std::vector<SavedTransform> transforms_in_matlab(const std::filesystem::path& path) {
  const auto reader = itk::MatlabTransformIOTemplate<double>::New();
  reader->SetFileName(path.string());
  reader->Read();
  std::vector<SavedTransform> all;
  for (const auto& each : reader->GetTransformList()) {
    const auto& parameters = each->GetParameters();
    const auto& fixed = each->GetFixedParameters();
    all.push_back({each->GetTransformTypeAsString(),
                   {parameters.begin(), parameters.end()},
                   {fixed.begin(), fixed.end()}});
  }
  return all;
}

template <unsigned Dimension>
Transform linear_transform(const SavedTransform& saved) {
  using ItkTransform = itk::Transform<double, Dimension, Dimension>;
  std::string type = saved.type;
  if (const auto at = type.find("_float_"); at != std::string::npos)
    type.replace(at, 7, "_double_");
  itk::TransformFactoryBase::GetFactory();
  const itk::LightObject::Pointer made = itk::ObjectFactoryBase::CreateInstance(type.c_str());
  if (!made) refuse("ITK knows no {}", saved.type);
  made->UnRegister();  // the factory leaves a count for its caller
  auto* transform = dynamic_cast<ItkTransform*>(made.GetPointer());
  if (!transform || !transform->IsLinear()) {
    refuse("{} is not linear, a cubic BSplineTransform or a DisplacementFieldTransform",
           saved.type);
  }
  // Older files lack Euler3DTransform's fourth.
  const std::size_t fixed = transform->GetFixedParameters().size();
  saved.expect_counts(transform->GetNumberOfParameters(), std::min<std::size_t>(fixed, Dimension),
                      fixed);
  const auto as_itk = [](const std::vector<double>& numbers) {
    typename ItkTransform::ParametersType list(numbers.size());
    std::ranges::copy(numbers, list.begin());
    return list;
  };
  transform->SetFixedParameters(as_itk(saved.fixed));
  transform->SetParametersByValue(as_itk(saved.parameters));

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

/// The fixed parameters are the grid's size, origin, spacing and direction.
Image vectors_of(const SavedTransform& saved, bool is_planar) {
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
  std::vector<double> values = saved.parameters;
  for (std::size_t i = 0; i < values.size() && is_planar; ++i) {
    values[i] = saved.parameters[i % dimension * grid.voxel_count() + i / dimension];
  }
  return {std::move(values), grid, static_cast<int>(dimension)};
}

Transform transform_of(const SavedTransform& saved) {
  if (saved.is("BSplineTransform")) return Transform::bspline(vectors_of(saved, true));
  if (saved.is("DisplacementFieldTransform"))
    return Transform::displacement(vectors_of(saved, false));
  return saved.dimension() == 3 ? linear_transform<3>(saved) : linear_transform<2>(saved);
}

}  // namespace

std::optional<Transform> read_transform_file(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".h5" || extension == ".hdf5") refuse("HDF5 is not read; save it as .tfm");
  if (extension != ".tfm" && extension != ".txt" && extension != ".mat") return {};
  const auto lock = lock_itk();
  const std::vector all =
      extension == ".mat" ? transforms_in_matlab(path) : transforms_in_text(path);
  if (all.empty()) refuse("it holds none of ITK's transforms");
  const bool is_chain = all[0].is("CompositeTransform");
  if (all.size() > 1 && !is_chain)
    refuse("it holds {} transforms, and no order for them", all.size());
  // ITK applies the last one first.
  Transform chain;
  for (std::size_t i = all.size(); i-- > (is_chain ? 1 : 0);)
    chain = chain.then(transform_of(all[i]));
  return chain;
}

}  // namespace voxlane::io
