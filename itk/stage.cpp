// Any ITK image that other code can read holds its voxels in host memory: its accessors are not
// virtual, so no subclass could fetch them on demand. A result stays on the device only between two
// of our filters, during one update, and where ITK would have dropped it afterwards.

#include <fmt/format.h>
#include <itkMultiThreaderBase.h>

#include <cfenv>
#include <chrono>
#include <thread>

#include "image_base.hpp"
#include "settings.hpp"
#include "voxlane/itk/adapter.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::detail {
namespace {

/// Under this many voxels, planning takes as long as ITK's filters.
constexpr std::int64_t least_voxels = 1 << 12;
/// Under this many, starting a GPU costs a program more than it gains.
constexpr std::int64_t least_voxels_for_gpu = 1 << 20;

int threads_of(itk::ProcessObject& filter) {
  const unsigned threads = std::min(filter.GetNumberOfWorkUnits(),
                                    filter.GetMultiThreader()->GetMaximumNumberOfThreads());
  return threads < std::thread::hardware_concurrency() ? static_cast<int>(threads) : 0;
}

bool is_watched(const itk::ProcessObject& filter) {
  return filter.HasObserver(itk::ProgressEvent()) || filter.HasObserver(itk::EndEvent());
}

[[noreturn]] void fail(const itk::ProcessObject& filter, std::string_view cause) {
  throw itk::ExceptionObject("voxlane", 0, fmt::format("{}: {}", filter.GetNameOfClass(), cause),
                             filter.GetNameOfClass());
}

Context open(const itk::ProcessObject& filter, const ContextOptions& options) {
  try {
    return Context(options);
  } catch (const Error& error) {
    fail(filter, error.what());
  }
}

/// The requested region of `result`, as the output is to hold it.
Image fitted(const ItkJob& job, Image result) {
  const Region& wanted = job.to.requested;
  if (result.geometry().size != wanted.size) result = part_of(result, job.from.buffered, wanted);
  return with_geometry(cast(result, {job.to.type, true}), job.to.geometry_of(wanted));
}

}  // namespace

ItkStage::~ItkStage() = default;

ItkStage* ItkStage::willing_producer() {
  itk::DataObject* const input = input_object();
  auto* const producer = input ? dynamic_cast<ItkStage*>(input->GetSource().GetPointer()) : nullptr;
  // Only a first output is handed over.
  if (!producer || producer->consumer_ || input != &producer->output_object()) return nullptr;
  if (!input->ShouldIReleaseData()) {
    // ITK would keep this image, so it must be possible to make it again.
    const itk::DataObject* const first = producer->input_object();
    const bool is_last_use = first && !first->GetSource() && first->ShouldIReleaseData();
    if (is_last_use || !is_on("VOXLANE_ITK_RESIDENT")) return nullptr;
  }
  // Observers may look at the image, and so may whatever makes another input.
  const bool is_observed = is_watched(producer->filter_) || is_watched(filter_) ||
                           filter_.HasObserver(itk::StartEvent());
  const auto made_inputs = std::ranges::count_if(
      filter_.GetInputs(), [](const auto& each) { return each && each->GetSource(); });
  return is_observed || made_inputs > 1 ? nullptr : producer;
}

void ItkStage::stop_pulling() {
  if (producer_) std::exchange(producer_, nullptr)->consumer_ = nullptr;
}

void ItkStage::pull(const std::function<void()>& update) {
  // In a loop, ITK comes back to a filter that is updating.
  if (producer_ || handed_) return update();
  producer_ = willing_producer();
  if (producer_) producer_->consumer_ = this;
  const auto finish = [this] {
    stop_pulling();
    if (std::exchange(handed_, {}) && input_object()) input_object()->ReleaseData();
  };
  try {
    update();
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

ItkJob ItkStage::make_job(const Context& context) const {
  ItkLayout from = input_layout();
  if (handed_) from.buffered = handed_->region;
  need(!traits().has_stock_code || from.dimension == 2 || from.buffered.size[2] > 1,
       "the volume has one slice");
  return {handed_ ? with_geometry(handed_->image, from.geometry_of(from.buffered)) : from.share(),
          from, output_layout(), context};
}

bool ItkStage::deliver(const ItkJob& job, Image result) {
  // A program may be counting on the voxels to land in memory that it grafted or ran in place.
  const bool hands_over = consumer_ && !job.to.is_shared && (handed_ || !is_in_place());
  const bool keeps = hands_over || (traits().inspects_result && job.context.device().name != "cpu");
  if (keeps) result = result.evaluate(job.context);
  if (hands_over) {
    consumer_->handed_ = {result, job.to.requested};
    output_object().ReleaseData();
  } else {
    if (traits().renews_output && job.to.is_shared) output_object().ReleaseData();
    allocate_output();
    result.copy_to(output_layout().memory(), job.context);
  }
  if (traits().inspects_result) inspect(job, keeps ? result : output_layout().share());
  return hands_over;
}

const char* ItkStage::reason_to_pass(std::int64_t voxels, bool is_named) const {
  if (!traits().has_stock_code) return nullptr;
  // Vector code computes with infinities, and in lanes that it then drops.
  if (fegetexcept() > 0) return "floating-point exceptions are trapped";
  const bool gains = voxels >= least_voxels && (traits().gains_alone || handed_ || consumer_);
  return gains || is_named ? nullptr : "it is as quick there";
}

void ItkStage::fall_back(std::string_view reason) {
  if (!traits().has_stock_code) fail(filter_, reason);
  log(filter_.GetNameOfClass(), fmt::format("runs in ITK: {}", reason));
  count({.fallbacks = 1});
  if (handed_) {
    with_image_base(*input_object(), [region = handed_->region](auto& input) {
      input.SetBufferedRegion(region_for(input, region));
      input.Allocate();
    });
    // The CPU reads from any device.
    const Context context({.device = "cpu", .threads = threads_of(filter_)});
    handed_->image.copy_to(input_layout().memory(), context);
    handed_.reset();
  }
  ran_stock_code_ = true;
  run_stock_code();
}

void ItkStage::generate() {
  // The stock code may update the input again, and then needs its voxels.
  stop_pulling();
  const ItkOptions options = itk_options();
  const bool is_named = !options.device.empty();
  const ItkLayout from = input_layout();
  if (!handed_ && voxels_in(from.buffered) == 0 && voxels_in(from.requested) > 0) {
    fail(filter_, "its input holds no voxels");
  }
  const std::int64_t voxels =
      std::max(voxels_in(from.requested), voxels_in(output_layout().requested));
  if (const char* reason = reason_to_pass(voxels, is_named)) return fall_back(reason);

  bool has_started = false;
  const auto progress = [&](double done) {
    has_started = true;
    // An update may take several evaluations.
    filter_.UpdateProgress(std::max(filter_.GetProgress(), static_cast<float>(0.99 * done)));
    return !filter_.GetAbortGenerateData();
  };
  const auto start = std::chrono::steady_clock::now();
  const Context context = open(filter_, {is_named                        ? options.device
                                         : voxels < least_voxels_for_gpu ? "cpu"
                                                                         : "auto",
                                         options.memory, threads_of(filter_), progress});
  bool handed_over = false;
  try {
    const ItkJob job = make_job(context);
    handed_over = deliver(job, fitted(job, compute(job)));
  } catch (const Cancelled&) {
    throw itk::ProcessAborted(__FILE__, __LINE__);
  } catch (const Error& error) {
    // A device that was asked for must not be given up silently, and in place the input is gone.
    const bool has_failed = has_started || dynamic_cast<const OutOfMemory*>(&error);
    if (has_failed && (is_named || is_in_place())) fail(filter_, error.what());
    return fall_back(error.what());
  }
  ran_stock_code_ = false;
  const Statistics moved = context.statistics();
  count({.runs = 1,
         .handovers = handed_over ? 1 : 0,
         .uploaded_bytes = moved.uploaded_bytes,
         .downloaded_bytes = moved.downloaded_bytes});
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  log(filter_.GetNameOfClass(),
      fmt::format("ran on {} in {:.1f} ms{}", context.device().name, time.count(),
                  handed_over ? ", and handed its result to the next filter" : ""));
  filter_.UpdateProgress(1);
}

}  // namespace voxlane::detail
