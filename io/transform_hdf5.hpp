#pragma once

// ITK's layout in HDF5: /TransformGroup/N/ holds the type and the two lists of each transform.

#include <filesystem>

#include "output_file.hpp"
#include "saved_transform.hpp"

namespace voxlane::io {

std::vector<SavedTransform> transforms_in_hdf5(const std::filesystem::path& path);

/// Empties the lists as it goes, since a field is large.
void write_hdf5(std::vector<SavedTransform>& transforms, Output& output);

}  // namespace voxlane::io
