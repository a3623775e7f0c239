#pragma once

#include <stdexcept>

#include "voxlane/export.hpp"

namespace voxlane {

/// Something the caller can put right: an argument, a file, a device. The message is one line.
class VOXLANE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work does not fit the device or the memory budget. Smaller work still runs afterwards.
class VOXLANE_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The context's progress callback asked to stop.
class VOXLANE_API Cancelled : public Error {
 public:
  using Error::Error;
};

/// A fault in voxlane itself.
class VOXLANE_API InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace voxlane
