#pragma once

// What voxlane's ITK filters are made of. Nothing here is for other code to name.

#include <itkImageToImageFilter.h>

#include <optional>

#include "voxlane/itk/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane::detail {

/// Leaves the update to ITK's code unless `condition` holds, as any Error does that comes before
/// the first voxel is computed.
inline void need(bool condition, const char* or_else) {
  if (!condition) throw Error(or_else);
}

/// `object` if that is its very class, and otherwise null: a subclass may do anything.
template <class Exact, class Base>
const Exact* exactly(const Base* object) {
  return object && typeid(*object) == typeid(Exact) ? static_cast<const Exact*>(object) : nullptr;
}

/// One update of a filter.
struct VOXLANE_API ItkJob {
  /// The input where the output is requested.
  Image requested_input() const;

  /// `part`, which lies where the input is buffered, on the input's whole grid.
  Image padded(const Image& part, double value) const;

  /// The input in float64 if float32 could not hold its values or the output's.
  Image precise_input() const;

  /// `image`, or without spacing the same voxels 1 apart.
  static Image spaced(const Image& image, bool uses_spacing);

  /// One of ITK's sizes or arrays.
  template <class T, class Array>
  static PerAxis<T> per_axis(const Array& values) {
    std::array<T, 3> each{};
    std::copy(values.begin(), values.end(), each.begin());
    return each;
  }

  /// Where ITK's recursive Gaussian refuses, or is no Gaussian any more.
  void need_recursive(const PerAxis<double>& sigma) const;

  /// The buffered region of `from`.
  Image input;
  ItkLayout from;
  ItkLayout to;
  Context context;
};

/// A filter's life in ITK's pipeline: where it runs, its events, and handing its result to the next
/// one on the device.
class VOXLANE_API ItkStage {
 public:
  ItkStage(const ItkStage&) = delete;
  ItkStage& operator=(const ItkStage&) = delete;

 protected:
  struct Traits {
    bool has_stock_code = true;
    /// Otherwise ITK's code is as quick, unless that would break a chain on the device.
    bool gains_alone = true;
    /// The stock filter drops its output's memory, where others write over it.
    bool renews_output = false;
    bool inspects_result = false;
  };

  explicit ItkStage(itk::ProcessObject& filter) : filter_(filter) {}
  virtual ~ItkStage();

  /// The result on the input's grid, or on that of the requested region. It is then truncated to
  /// the output's type.
  virtual Image compute(const ItkJob& job) = 0;
  virtual Traits traits() const { return {}; }
  /// Sees the output's voxels once they are computed, if the traits ask for that.
  virtual void inspect(const ItkJob& /*job*/, const Image& /*output*/) {}

  /// Runs `update`, in which the filter before this one may hand over.
  void pull(const std::function<void()>& update);
  void generate();
  bool ran_stock_code() const { return ran_stock_code_; }

 private:
  struct Handover {
    Image image;
    Region region;
  };

  virtual itk::DataObject* input_object() = 0;
  virtual itk::DataObject& output_object() = 0;
  virtual ItkLayout input_layout() const = 0;
  virtual ItkLayout output_layout() const = 0;
  virtual bool is_in_place() const = 0;
  virtual void allocate_output() = 0;
  virtual void run_stock_code() = 0;

  ItkStage* willing_producer();
  void stop_pulling();
  ItkJob make_job(const Context& context) const;
  /// Returns whether it was handed over.
  bool deliver(const ItkJob& job, Image result);
  /// Why voxlane should not even try, or null.
  const char* reason_to_pass(std::int64_t voxels, bool is_named) const;
  void fall_back(std::string_view reason);

  itk::ProcessObject& filter_;
  // Set only while the consumer pulls.
  ItkStage* producer_ = nullptr;
  ItkStage* consumer_ = nullptr;
  std::optional<Handover> handed_;
  bool ran_stock_code_ = true;
};

/// `Filter` is ITK's `Stock`, whose settings it reads in compute().
template <class Filter, class Stock>
class ItkAdapter : public Stock, public ItkStage {
 public:
  using Self = Filter;
  using Superclass = Stock;
  using Pointer = itk::SmartPointer<Filter>;
  using ConstPointer = itk::SmartPointer<const Filter>;

  static Pointer New() {
    Pointer filter = new Filter;
    filter->UnRegister();
    return filter;
  }

  itk::LightObject::Pointer CreateAnother() const override { return New().GetPointer(); }

  void UpdateOutputData(itk::DataObject* output) override {
    pull([&] { Stock::UpdateOutputData(output); });
  }

 protected:
  ItkAdapter() : ItkStage(static_cast<itk::ProcessObject&>(*this)) {}

  void GenerateData() override { generate(); }

 private:
  itk::DataObject* input_object() final { return this->GetPrimaryInput(); }
  itk::DataObject& output_object() final { return *this->GetOutput(); }
  ItkLayout input_layout() const final { return layout_of(*this->GetInput()); }
  ItkLayout output_layout() const final { return layout_of(*this->GetOutput()); }
  void allocate_output() final { this->AllocateOutputs(); }
  void run_stock_code() final { Stock::GenerateData(); }

  bool is_in_place() const final {
    if constexpr (requires { this->GetInPlace(); })
      return this->GetInPlace() && this->CanRunInPlace();
    return false;
  }
};

}  // namespace voxlane::detail
