#pragma once

// GDCM sizes its buffers by the tags and lets a codec's own header overrun them, and it fails an
// assertion if its JPEG library so much as warns of a header. So those headers are checked first.

#include <cstdint>
#include <istream>
#include <string_view>
#include <vector>

#include "raster.hpp"

namespace voxlane::io {

/// `stream` is at the first item of compressed pixel data, and `frames` has a slice for each frame.
/// Refuses data that is cut short, cannot hold the frames, or describes others.
void check_fragments(std::istream& stream, const Layout& frames, bool is_rle);

/// GDCM waits for ever for the rest of a JPEG frame in which damage has made a marker. Refuses
/// frames whose markers do not lead to their end. It takes all their bytes, so it is left until
/// they are decoded.
void check_jpeg_scans(const std::vector<std::string_view>& fragments);

}  // namespace voxlane::io
