// Image files. Each is named after its first bytes, so that a finding is a file as it stands.

#include "harness.hpp"

namespace voxlane::fuzz {
namespace {

std::string_view extension_for(std::string_view bytes) {
  if (bytes.find("DICM") == 128) return ".dcm";
  if (bytes.starts_with("NRRD")) return ".nrrd";
  if (bytes.starts_with("Obj")) return ".mha";
  if (bytes.starts_with("II") || bytes.starts_with("MM")) return ".tif";
  if (bytes.starts_with("\x89PNG")) return ".png";
  if (bytes.starts_with("\xFF\xD8")) return ".jpg";
  return bytes.starts_with("\x1F\x8B") ? ".nii.gz" : ".nii";
}

}  // namespace

std::vector<std::string> seeds() {
  const Context cpu({.device = "cpu"});
  std::vector<std::string> files;
  const auto add = [&](const Image& image, std::string_view extension) {
    write(image, scratch_file(extension), cpu);
    files.push_back(bytes_in(scratch_file(extension)));
  };
  for (const char* extension : {".nii", ".nii.gz", ".nrrd", ".mha", ".tif"}) {
    add(small_image(), extension);
    add(gradient(small_image()), extension);
  }
  for (const char* extension : {".png", ".jpg"}) add(picture(slice(small_image())), extension);
  return files;
}

void take(const std::string& input) {
  read(file_with(input, extension_for(input)));
}

}  // namespace voxlane::fuzz
