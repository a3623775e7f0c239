#pragma once

#include "voxlane/error.hpp"

namespace voxlane {

/// A kernel's source does not compile, or asks for too much. That is a fault in voxlane, unless the
/// caller wrote it.
class BadKernel : public InternalError {
 public:
  using InternalError::InternalError;
};

}  // namespace voxlane
