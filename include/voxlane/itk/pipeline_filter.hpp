#pragma once

#include <string_view>

#include "voxlane/itk/adapter.hpp"
#include "voxlane/steps.hpp"

namespace voxlane {
namespace detail {

/// Answers ITK's questions about a function by applying it to a stand-in that has no voxels.
class VOXLANE_API ItkFunction {
 public:
  explicit ItkFunction(Pipeline function = {}) : function_(std::move(function)) {}

  void describe_output(itk::DataObject& input, const std::function<ItkLayout()>& from,
                       itk::DataObject& output);
  void request_input(itk::DataObject& input, const ItkLayout& from, const ItkLayout& to) const;
  Image compute(const ItkJob& job) const;

 private:
  Pipeline function_;
  /// The stand-in and its result; none for a function that looks at voxels.
  std::optional<std::pair<Image, Image>> trial_;
};

}  // namespace detail

/// Any voxlane function as a stage of an ITK pipeline. For a part of the output it asks for only
/// the input that the part is made from. The result is converted to the output's type as by `cast`.
template <class In, class Out = In>
class PipelineImageFilter
    : public detail::ItkAdapter<PipelineImageFilter<In, Out>, itk::ImageToImageFilter<In, Out>> {
 public:
  const char* GetNameOfClass() const override { return "PipelineImageFilter"; }

  /// It is called more than once in an update, and must not keep its argument.
  void SetFunction(Pipeline function) {
    function_ = detail::ItkFunction(std::move(function));
    this->Modified();
  }

  /// Throws Error for text that `parse_steps` refuses.
  void SetSteps(std::string_view text) { SetFunction(parse_steps(split_steps(text))); }

 private:
  void GenerateOutputInformation() override {
    const auto from = [this] { return detail::layout_of(*this->GetInput()); };
    function_.describe_output(*this->GetPrimaryInput(), from, *this->GetOutput());
  }

  void GenerateInputRequestedRegion() override {
    function_.request_input(*this->GetPrimaryInput(), detail::layout_of(*this->GetInput()),
                            detail::layout_of(*this->GetOutput()));
  }

  Image compute(const detail::ItkJob& job) override { return function_.compute(job); }

  detail::ItkStage::Traits traits() const override { return {.has_stock_code = false}; }

  detail::ItkFunction function_;
};

}  // namespace voxlane
