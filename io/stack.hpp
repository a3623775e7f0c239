#pragma once

// A volume whose slices lie in many files, too many to keep open.

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "open_file.hpp"
#include "volume.hpp"

namespace voxlane::io {

struct Stack {
  struct File {
    std::filesystem::path path;
    /// As it was before its header was read.
    FileState state;
  };
  struct Slice {
    std::size_t file = 0;
    std::int64_t frame = 0;
  };

  /// The folder, or the only file.
  std::filesystem::path source;
  std::vector<File> files{};
  std::vector<Slice> slices{};
  /// Starts a pass over the frames of one file. It must have nothing to finish.
  std::function<std::unique_ptr<Reader>(std::size_t file)> open{};
};

/// A read that spans several files decodes them on every core.
Volume stacked(Stack stack, const Layout& layout);

}  // namespace voxlane::io
