#pragma once

#include <tbb/task_arena.h>

#include <cstring>

#include "device/cpu/cpu.hpp"

namespace voxlane {

/// The host's threads for one end of a stream. The ends have one each, since a caller who finds an
/// arena full waits for the other. It allocates nothing once it is made.
class Crew {
 public:
  explicit Crew(int threads) : arena_(threads) { arena_.initialize(); }

  template <class Body>
  void run(const Box& box, const Index& block, const Body& body) {
    // By reference, so that std::function allocates nothing.
    arena_.execute([&] { parallel_blocks(box, block, std::cref(body)); });
  }

  /// Moves `rows` rows of `bytes` each. One core alone is several times slower than a GPU's bus.
  void copy_rows(const void* source, int64_t source_pitch, void* destination,
                 int64_t destination_pitch, int64_t bytes, int64_t rows) {
    run(Box::whole({bytes, rows, 1}), {bytes, divide_up(256 << 10, bytes), 1},
        [&](const Box& band) {
          for (int64_t y = band.start[1]; y < band.end(1); ++y) {
            std::memcpy(static_cast<std::byte*>(destination) + y * destination_pitch,
                        static_cast<const std::byte*>(source) + y * source_pitch, bytes);
          }
        });
  }

 private:
  tbb::task_arena arena_;
};

}  // namespace voxlane
