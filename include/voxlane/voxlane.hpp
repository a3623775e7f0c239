#pragma once

#include "voxlane/context.hpp"
#include "voxlane/error.hpp"
#include "voxlane/geometry.hpp"
#include "voxlane/image.hpp"
#include "voxlane/io.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/options.hpp"
#include "voxlane/pixel_type.hpp"
#include "voxlane/steps.hpp"
#include "voxlane/stream.hpp"
