#pragma once

#include <cstdint>
#include <functional>

#include "exec/monitor.hpp"

namespace voxlane {

/// One of the three things that are done to each tile, given its number. It may be empty.
using Phase = std::function<void(std::int64_t)>;

/// Loads, computes and stores `count` tiles, the three at once: computing on this thread, and each
/// of the others on one of its own. There are two buffers between phases, so a phase is never more
/// than two tiles ahead of the next. The first exception stops all three, and is thrown from here.
void run_overlapped(std::int64_t count, const Phase& load, const Phase& compute, const Phase& store,
                    Monitor& monitor);

}  // namespace voxlane
