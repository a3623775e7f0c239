#include "voxlane/itk/pipeline_filter.hpp"

#include "image_base.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/stream.hpp"

namespace voxlane::detail {
namespace {

/// No std::exception, so that a function's own handlers let it pass.
struct VoxelsWanted {};

Image stand_in(const ItkLayout& layout) {
  return stream_in({[]() -> std::unique_ptr<VoxelReader> { throw VoxelsWanted(); }}, layout.type,
                   layout.geometry_of(layout.largest), layout.components);
}

bool contains(const Region& whole, const Region& part) {
  const Index before = part.start - whole.start;
  return voxels_in(part) > 0 && std::ranges::min(before) >= 0 &&
         std::ranges::min(whole.size - part.size - before) >= 0;
}

Image requested_part(const Image& whole, const ItkLayout& to) {
  if (whole.geometry().size != to.largest.size)
    throw Error("the function's result changed its size");
  return part_of(whole, to.largest, to.requested);
}

}  // namespace

void ItkFunction::describe_output(itk::DataObject& input, const std::function<ItkLayout()>& from,
                                  itk::DataObject& output) try {
  trial_.reset();
  need(static_cast<bool>(function_), "it needs SetFunction or SetSteps");
  const Image blank = stand_in(from());
  const Image result = [&] {
    try {
      return trial_.emplace(blank, function_(blank)).second;
    } catch (const VoxelsWanted&) {
      input.SetRequestedRegionToLargestPossibleRegion();
      input.Update();
      return function_(from().share());
    }
  }();
  describe(output, result);
  if (result.geometry() != blank.geometry() ||
      ItkLayout(output, result.type()).dimension != from().dimension)
    return;
  // Filters that join this output and the input want their indices to agree.
  output.CopyInformation(&input);
  with_image_base(output,
                  [&](auto& base) { base.SetNumberOfComponentsPerPixel(result.components()); });
} catch (const Error& error) {
  throw itk::ExceptionObject("voxlane", 0, std::string("PipelineImageFilter: ") + error.what(),
                             "PipelineImageFilter");
}

void ItkFunction::request_input(itk::DataObject& input, const ItkLayout& from,
                                const ItkLayout& to) const {
  Region needed = from.largest;
  // ITK refuses a request beyond the output, after this.
  if (trial_ && contains(to.largest, to.requested)) {
    const Region part = region_needed(requested_part(trial_->second, to), trial_->first);
    // An image with no requested voxels would not be updated at all.
    needed.size = voxels_in(part) > 0 ? part.size : Index{1, 1, 1};
    for (int axis = 0; axis < 3 && voxels_in(part) > 0; ++axis)
      needed.start[axis] += part.start[axis];
  }
  with_image_base(input, [&](auto& base) { base.SetRequestedRegion(region_for(base, needed)); });
}

Image ItkFunction::compute(const ItkJob& job) const {
  // The requested part reads none of the padding.
  return cast(requested_part(function_(job.padded(job.input, 0)), job.to), {job.to.type});
}

}  // namespace voxlane::detail
