// The operations on the result of `hessian`.

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/hessian/measure.hpp"
#include "ops/text/table.hpp"

namespace voxlane {
namespace {

Image measure_tensors(std::string_view name, const Image& hessian, HessianMeasure op) {
  if (hessian.components() != 3 && hessian.components() != 6) {
    fail("{}: it takes the 3 or 6 components that `hessian` gives, not {}", name,
         hessian.components());
  }
  op.dimension = hessian.components() == 6 ? 3 : 2;
  op.check(name);
  return Node::computing(name, {hessian.geometry(), filter_real(hessian.type()), op.components()},
                         std::make_unique<HessianMeasure>(op), {hessian});
}

}  // namespace

Image eigenvalues(const Image& hessian) {
  return measure_tensors("eigenvalues", hessian, HessianMeasure(HessianMeasure::Kind::eigenvalues));
}

Image objectness(const Image& hessian, const ObjectnessOptions& options) {
  HessianMeasure op(HessianMeasure::Kind::frangi);
  op.structure = options.structure;
  op.dark = options.dark;
  op.alpha = options.alpha;
  op.beta = options.beta;
  op.gamma = options.gamma;
  op.scaled = options.scaled;
  return measure_tensors("objectness", hessian, op);
}

namespace {

struct NoEigenvalueOptions {};

Image eigenvalues_step(const Image& hessian, const NoEigenvalueOptions& /*options*/) {
  return eigenvalues(hessian);
}

const TableEntry eigenvalues_entry{
    {"eigenvalues", "The eigenvalues of a Hessian, the smallest magnitude first",
     "It follows `hessian`, and gives a component for each axis. A tensor with a NaN or an "
     "infinity gives NaN."},
    eigenvalues_step,
    {}};

const TableEntry objectness_entry{
    {"objectness", "How much a Hessian looks like a tube, a sheet or a blob",
     "Frangi's measure at one scale, as ITK's HessianToObjectnessMeasureImageFilter. It follows "
     "`hessian`. Where two eigenvalues have the same magnitude and opposite signs the measure "
     "jumps, and rounding decides the side. A tensor with a NaN or an infinity gives 0."},
    objectness,
    {{"structure", &ObjectnessOptions::structure, "", "what to find"},
     {"dark", &ObjectnessOptions::dark, "", "find it on a bright ground"},
     {"alpha", &ObjectnessOptions::alpha, "", "lower admits flatter cross-sections"},
     {"beta", &ObjectnessOptions::beta, "", "higher admits shorter objects"},
     {"gamma", &ObjectnessOptions::gamma, "", "curvature well below this counts as noise"},
     {"scaled", &ObjectnessOptions::scaled, "", "times the largest eigenvalue's magnitude"}}};

}  // namespace
}  // namespace voxlane
