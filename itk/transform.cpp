#include <fmt/format.h>
#include <itkBSplineTransform.h>
#include <itkCompositeTransform.h>
#include <itkDisplacementFieldTransform.h>
#include <itkVectorLinearInterpolateImageFunction.h>

#include "voxlane/itk/resample.hpp"

namespace voxlane {
namespace {

template <unsigned Dimension>
using ItkTransform = itk::Transform<double, Dimension, Dimension>;

using detail::exactly;

template <unsigned Dimension>
Transform from_linear(const ItkTransform<Dimension>& transform) {
  using ItkPoint = itk::Point<double, Dimension>;
  const ItkPoint zero(0.0);
  // Differences of points would round the matrix, and move samples that lie between two voxels.
  typename ItkTransform<Dimension>::JacobianPositionType slopes;
  try {
    transform.ComputeJacobianWithRespectToPosition(zero, slopes);
  } catch (const itk::ExceptionObject&) {
    throw Error(fmt::format("ITK gives no matrix for its {}", transform.GetNameOfClass()));
  }
  const ItkPoint offset = transform.TransformPoint(zero);
  const ItkPoint probe(std::array{37.0, -61.0, 83.0}.data());
  const ItkPoint moved = transform.TransformPoint(probe);
  std::array<double, 9> matrix = Geometry().direction;
  Point translation{};
  for (unsigned row = 0; row < Dimension; ++row) {
    double expected = translation[row] = offset[row];
    for (unsigned column = 0; column < Dimension; ++column) {
      expected += (matrix[3 * row + column] = slopes(row, column)) * probe[column];
    }
    // Some classes call themselves linear and are not, or have a Jacobian that is not theirs.
    if (std::abs(expected - moved[row]) <= 1e-11 * (100 + std::abs(expected))) continue;
    throw Error(fmt::format("ITK's {} does not follow its matrix", transform.GetNameOfClass()));
  }
  return Transform::affine(matrix, translation);
}

template <unsigned Dimension>
Transform from_bspline(const itk::BSplineTransform<double, Dimension, 3>& transform) {
  const auto planes = transform.GetCoefficientImages();
  const Geometry grid = share_itk(*planes[0]).geometry();
  std::vector<double> coefficients(grid.voxel_count() * Dimension);
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    coefficients[i] = planes[i % Dimension]->GetBufferPointer()[i / Dimension];
  }
  return Transform::bspline({std::move(coefficients), grid, Dimension});
}

template <unsigned Dimension>
Transform from_field(const itk::DisplacementFieldTransform<double, Dimension>& transform) {
  const auto* field = transform.GetDisplacementField();
  const auto* interpolator = transform.GetInterpolator();
  using Linear = itk::VectorLinearInterpolateImageFunction<std::remove_cvref_t<decltype(*field)>>;
  detail::need(field && exactly<Linear>(interpolator),
               "the displacement field is missing, or not interpolated linearly");
  return Transform::displacement(share_itk(*field));
}

template <unsigned Dimension>
Transform convert(const ItkTransform<Dimension>& transform) {
  if (const auto* chain = exactly<itk::CompositeTransform<double, Dimension>>(&transform)) {
    Transform result;
    for (auto i = chain->GetNumberOfTransforms(); i-- > 0;) {
      result = result.then(convert(*chain->GetNthTransformConstPointer(i)));
    }
    return result;
  }
  if (const auto* spline = exactly<itk::BSplineTransform<double, Dimension, 3>>(&transform)) {
    return from_bspline(*spline);
  }
  if (const auto* field = exactly<itk::DisplacementFieldTransform<double, Dimension>>(&transform)) {
    return from_field(*field);
  }
  if (transform.GetTransformCategory() == ItkTransform<Dimension>::TransformCategoryEnum::Linear) {
    return from_linear(transform);
  }
  throw Error(fmt::format("voxlane has nothing like this {}", transform.GetNameOfClass()));
}

}  // namespace

Transform transform_from_itk(const itk::Transform<double, 2, 2>& transform) {
  return convert(transform);
}

Transform transform_from_itk(const itk::Transform<double, 3, 3>& transform) {
  return convert(transform);
}

}  // namespace voxlane
