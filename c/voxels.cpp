#include "voxels.hpp"

#include <algorithm>
#include <cstring>

#include "voxlane/ops.hpp"
#include "voxlane/stream.hpp"

namespace voxlane::c {
namespace {

/// Where an image's bytes lie in a checked array.
class PaddedRows {
 public:
  PaddedRows(const Array& array, const Index& size, int components)
      : stride_(array.checked_stride(size, components) * size_of(array.type)),
        voxel_(components * size_of(array.type)),
        row_(size[0] * voxel_),
        first_(static_cast<std::byte*>(const_cast<void*>(array.first))) {}

  bool has_padding() const { return stride_ != row_; }
  std::byte* first() const { return first_; }
  std::int64_t voxel_bytes() const { return voxel_; }

  /// Calls `copy(in the array, bytes so far, length)` for the image's `count` bytes from `start`.
  template <class Copy>
  void for_each_run(std::int64_t start, std::int64_t count, const Copy& copy) const {
    for (std::int64_t done = 0; done < count;) {
      const auto [row, column] = std::pair((start + done) / row_, (start + done) % row_);
      const std::int64_t length = std::min(has_padding() ? row_ - column : count, count - done);
      copy(first_ + row * stride_ + column, done, length);
      done += length;
    }
  }

 private:
  std::int64_t stride_;
  std::int64_t voxel_;
  std::int64_t row_;
  std::byte* first_;
};

class RowReader final : public VoxelReader {
 public:
  explicit RowReader(const PaddedRows& rows) : rows_(rows) {}

  void read(std::int64_t first, std::span<std::byte> voxels) override {
    rows_.for_each_run(first * rows_.voxel_bytes(), std::ssize(voxels),
                       [&](const std::byte* run, std::int64_t done, std::int64_t length) {
                         std::memcpy(voxels.data() + done, run, length);
                       });
  }

 private:
  PaddedRows rows_;
};

/// It has no deleter. Its copies count who still reads the caller's array.
using Loan = std::shared_ptr<const void>;

Loan loan_of(const Array& array) {
  return {array.first, [](const void*) {}};
}

Image streamed_image(const PaddedRows& rows, const Loan& loan, PixelType type,
                     const Geometry& geometry, int components) {
  return stream_in({[rows, loan] { return std::make_unique<RowReader>(rows); }}, type, geometry,
                   components);
}

}  // namespace

Image borrowed_image(const Array& array, const Geometry& geometry, int components) {
  const PaddedRows rows(array, geometry.size, components);
  if (!rows.has_padding()) return {loan_of(array), array.type, geometry, components};
  return streamed_image(rows, loan_of(array), array.type, geometry, components);
}

Image copied_image(const Array& array, const Geometry& geometry, int components,
                   const Context& context) {
  const PaddedRows rows(array, geometry.size, components);
  const Loan loan = loan_of(array);
  // Shared memory goes straight to a GPU if it is pinned, but the CPU would use it where it lies.
  const bool is_shared = !rows.has_padding() && context.device().name != "cpu";
  const Image image = (is_shared ? Image(loan, array.type, geometry, components)
                                 : streamed_image(rows, loan, array.type, geometry, components))
                          .evaluate(context);
  if (loan.use_count() == 1) return image;

  // Evaluating leaves an image that is beyond the budget where it was.
  const auto bytes = static_cast<std::size_t>(image.byte_count());
  const std::shared_ptr<std::byte[]> voxels(new std::byte[bytes]);
  RowReader(rows).read(0, {voxels.get(), bytes});
  return {voxels, array.type, geometry, components};
}

void write_image(const Image& image, const Array& array, const Context& context) {
  const PaddedRows rows(array, image.geometry().size, image.components());
  const Image typed = cast(image, {.type = array.type});
  if (!rows.has_padding()) {
    return typed.copy_to({rows.first(), static_cast<std::size_t>(typed.byte_count())}, context);
  }
  std::int64_t written = 0;
  const auto write = [&](std::span<const std::byte> voxels) {
    rows.for_each_run(written, std::ssize(voxels),
                      [&](std::byte* run, std::int64_t done, std::int64_t length) {
                        std::memcpy(run, voxels.data() + done, length);
                      });
    written += std::ssize(voxels);
  };
  stream_out(typed, write, context);
}

bool share_memory(const Array& a, const Array& b) {
  const auto start = [](const Array& array) {
    return reinterpret_cast<std::uintptr_t>(array.first);
  };
  const auto end = [&](const Array& array) {
    return start(array) + array.length * size_of(array.type);
  };
  return start(a) < end(b) && start(b) < end(a);
}

}  // namespace voxlane::c
