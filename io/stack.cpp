#include "stack.hpp"

#include <tbb/parallel_for_each.h>

#include <map>
#include <utility>

#include "blocks.hpp"
#include "refuse.hpp"

namespace voxlane::io {
namespace {

class StackReader : public Reader {
 public:
  StackReader(std::shared_ptr<const Stack> stack, std::int64_t slice_bytes)
      : stack_(std::move(stack)), slice_bytes_(slice_bytes) {}

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    std::map<std::size_t, Job> jobs;
    std::size_t last = last_file_;
    for_each_block(offset, bytes, slice_bytes_, [&](std::int64_t z, std::int64_t at, auto part) {
      const auto [file, frame] = stack_->slices[z];
      jobs[file].parts.emplace_back(frame * slice_bytes_ + at, part);
      last = file;
    });
    std::unique_ptr<Reader> previous = std::move(last_reader_);
    if (jobs.contains(last_file_)) jobs[last_file_].reader = std::move(previous);
    previous.reset();
    last_file_ = last;

    const auto run = [&](std::pair<const std::size_t, Job>& job) {
      naming_the_slice(stack_->files[job.first].path, stack_->source,
                       [&] { read_file(job.first, std::move(job.second)); });
    };
    jobs.size() == 1 ? run(*jobs.begin()) : tbb::parallel_for_each(jobs, run);
  }

 private:
  /// What one file gives to one read.
  struct Job {
    std::unique_ptr<Reader> reader;
    std::vector<std::pair<std::int64_t, std::span<std::byte>>> parts;
  };

  void read_file(std::size_t file, Job job) {
    if (!job.reader) {
      job.reader = stack_->open(file);
      if (state_of(stack_->files[file].path) != stack_->files[file].state) refuse_as_changed();
    }
    for (const auto& [offset, part] : job.parts) job.reader->read(offset, part);
    if (file == last_file_) last_reader_ = std::move(job.reader);
  }

  std::shared_ptr<const Stack> stack_;
  std::int64_t slice_bytes_;
  // The next read is likely to begin in the file where this one ended.
  std::size_t last_file_ = 0;
  std::unique_ptr<Reader> last_reader_;
};

}  // namespace

Volume stacked(Stack stack, const Layout& layout) {
  Volume volume{layout, [shared = std::make_shared<const Stack>(std::move(stack)), layout] {
                  return std::make_unique<StackReader>(shared, layout.slice_bytes());
                }};
  volume.decodes_blocks = true;
  return volume;
}

}  // namespace voxlane::io
