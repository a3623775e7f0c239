#pragma once

#include <cstdint>

namespace voxlane {

/// out[x * out_pitch + y] = in[y * in_pitch + x], for `height` rows of `width`.
void transpose_values(const float* in, std::int64_t in_pitch, float* out, std::int64_t out_pitch,
                      std::int64_t width, std::int64_t height);
void transpose_values(const double* in, std::int64_t in_pitch, double* out, std::int64_t out_pitch,
                      std::int64_t width, std::int64_t height);

}  // namespace voxlane
