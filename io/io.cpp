#include "voxlane/io.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <string_view>

#include "formats.hpp"
#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"

namespace voxlane {
namespace {

namespace fs = std::filesystem;
using namespace io;

struct Format {
  std::string_view extension;
  Raster (*read)(const fs::path&);
  void (*write)(const Raster&, OutputFile&, int threads) = nullptr;
  void (*check)(const Layout&) = nullptr;
};

/// Scanners give DICOM files this extension too. Bare voxels can begin as DICOM does.
Raster read_img(const fs::path& path) {
  const auto has = [&](const char* extension) {
    return fs::exists(fs::path(path).replace_extension(extension));
  };
  const bool has_header =
      std::ranges::any_of(std::array{".hdr", ".HDR", ".hdr.gz", ".HDR.GZ"}, has);
  return !has_header && is_dicom(path) ? read_dicom(path) : read_nifti(path);
}

// A header and a data file cannot both be replaced in one step, so those formats are only read.
constexpr std::array formats{
    Format{".nii", read_nifti, write_nifti, check_nifti},
    Format{".nii.gz", read_nifti, write_nifti_gz, check_nifti},
    Format{".hdr", read_nifti},
    Format{".hdr.gz", read_nifti},
    Format{".img", read_img},
    Format{".img.gz", read_nifti},
    Format{".nrrd", read_nrrd, write_nrrd},
    Format{".nhdr", read_nrrd},
    Format{".mha", read_meta_image, write_meta_image},
    Format{".mhd", read_meta_image},
    Format{".tif", read_tiff, write_tiff},
    Format{".tiff", read_tiff, write_tiff},
    Format{".png", read_png, write_png, check_png},
    Format{".jpg", read_jpeg, write_jpeg, check_jpeg},
    Format{".jpeg", read_jpeg, write_jpeg, check_jpeg},
    Format{".dcm", read_dicom},
};

const Format* format_of(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Format& format : formats)
    if (name.ends_with(format.extension)) return &format;
  return nullptr;
}

Raster read_any(const fs::path& path) {
  if (!fs::exists(path)) refuse("there is no such file or folder");
  if (fs::is_directory(path)) return read_dicom(path);
  if (!fs::is_regular_file(path)) refuse("it is not a regular file");
  if (fs::is_empty(path)) refuse("it is empty");
  if (const Format* format = format_of(path)) return format->read(path);
  if (is_dicom(path)) return read_dicom(path);
  refuse("it is not DICOM, and its extension names no format that voxlane reads");
}

const Format& writable_format_of(const fs::path& path) {
  const Format* format = format_of(path);
  if (!format || !format->write)
    refuse("{}; use .nii.gz, .nii, .nrrd, .mha, .tif, .png or .jpg",
           format ? fmt::format("{} is read but not written", format->extension)
                  : "its extension names no format");
  return *format;
}

/// Runs `work`, and turns whatever goes wrong into one line that names the file.
template <class Work>
auto naming_the_file(std::string_view verb, const fs::path& path, const Work& work) {
  const auto line = [&](std::string_view cause) {
    std::string text = fmt::format("cannot {} {}: {}", verb, path.string(), cause);
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    return text;
  };
  try {
    return work();
  } catch (const Error& error) {
    throw Error(line(error.what()));
  } catch (const fs::filesystem_error& error) {
    throw Error(line(error.code().message()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(line("its voxels do not fit in memory"));
  }
}

}  // namespace

Image read(const fs::path& path) {
  return naming_the_file("read", path, [&] {
    const Raster raster = read_any(path);
    check_grid(raster.geometry);
    return to_image(raster);
  });
}

void write(const Image& image, const fs::path& path, const Context& context) {
  // Computing may take minutes, so whatever can be refused is refused first.
  const Raster raster = naming_the_file("write", path, [&] {
    const Layout layout = layout_of(image);
    if (const auto check = writable_format_of(path).check) check(layout);
    const OutputFile trial(path);
    return Raster(layout);
  });
  image.copy_to(raster.bytes(), context);
  naming_the_file("write", path, [&] {
    OutputFile file(path);
    writable_format_of(path).write(raster, file, context.threads());
    file.commit();
  });
}

}  // namespace voxlane
