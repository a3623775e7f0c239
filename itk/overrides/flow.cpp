#include "voxlane/itk/flow.hpp"

#include "../factory.hpp"

namespace voxlane::detail {
namespace {

template <class... Vectors>
void add_flows_of(Factory& factory) {
  (factory.add<GradientVectorFlowImageFilter<itk::Image<Vectors, Vectors::Dimension>>>(), ...);
}

}  // namespace

void add_flow(Factory& factory) {
  using itk::CovariantVector, itk::Vector;
  add_flows_of<Vector<float, 2>, Vector<float, 3>, Vector<double, 2>, Vector<double, 3>>(factory);
  add_flows_of<CovariantVector<float, 2>, CovariantVector<float, 3>, CovariantVector<double, 2>,
               CovariantVector<double, 3>>(factory);
}

}  // namespace voxlane::detail
