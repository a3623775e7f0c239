#include "voxlane/io.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "decode.hpp"
#include "formats.hpp"
#include "open_file.hpp"
#include "poll.hpp"
#include "refuse.hpp"
#include "regrid.hpp"
#include "space.hpp"
#include "text.hpp"
#include "transform_file.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/stream.hpp"

namespace voxlane {
namespace {

namespace fs = std::filesystem;
using namespace io;

/// The most that a streamed image keeps in memory to spare itself further passes.
constexpr std::int64_t max_held_while_streaming = 64 << 20;

struct Format {
  std::string_view extension;
  Contents (*open)(const fs::path&);
  std::unique_ptr<Output> (*start)(const WriteRequest&) = nullptr;
  /// Whether its output takes one whole component after another.
  bool takes_planes = false;
};

constexpr Format slice_folder{"/", open_slice_folder, start_slice_folder};

/// Scanners give DICOM files this extension too. Bare voxels can begin as DICOM does.
Contents open_img(const fs::path& path) {
  const auto has = [&](const char* extension) {
    return fs::exists(fs::path(path).replace_extension(extension));
  };
  const bool has_header =
      std::ranges::any_of(std::array{".hdr", ".HDR", ".hdr.gz", ".HDR.GZ"}, has);
  return !has_header && is_dicom(path) ? open_dicom(path) : open_nifti(path);
}

template <auto open>
Contents open_picture(const fs::path& path) {
  return contents_of(open(path));
}

// A header and a data file cannot both be replaced in one step, so those formats are only read.
constexpr std::array formats{
    Format{".nii", open_nifti, start_nifti},
    Format{".nii.gz", open_nifti, start_nifti_gz, true},
    Format{".hdr", open_nifti},
    Format{".hdr.gz", open_nifti},
    Format{".img", open_img},
    Format{".img.gz", open_nifti},
    Format{".nrrd", open_nrrd, start_nrrd},
    Format{".nhdr", open_nrrd},
    Format{".mha", open_meta_image, start_meta_image},
    Format{".mhd", open_meta_image},
    Format{".tif", open_tiff, start_tiff},
    Format{".tiff", open_tiff, start_tiff},
    Format{".png", open_picture<open_png>, start_png},
    Format{".jpg", open_picture<open_jpeg>, start_jpeg},
    Format{".jpeg", open_picture<open_jpeg>, start_jpeg},
    Format{".dcm", open_dicom},
};

const Format* format_of(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Format& format : formats)
    if (name.ends_with(format.extension)) return &format;
  return nullptr;
}

Contents open_file(const fs::path& path, const ReadOptions& options) {
  if (!fs::is_regular_file(path)) refuse("it is not a regular file");
  if (fs::is_empty(path)) refuse("it is empty");
  if (is_raw(options)) return contents_of(open_raw(path, options));
  if (const Format* format = format_of(path)) return format->open(path);
  if (is_dicom(path)) return open_dicom(path);
  refuse(
      "it is not DICOM, and its extension names no format that voxlane reads; if it is bare "
      "voxels, give `raw_size` and `raw_type`");
}

Contents open_any(const fs::path& path, const ReadOptions& options) {
  if (!fs::is_directory(path) || is_raw(options)) return open_file(path, options);
  return holds_dicom(path) ? open_dicom(path) : slice_folder.open(path);
}

Volume open_chosen(const fs::path& path, const ReadOptions& options) {
  // Libraries open the file by its name, so one that is replaced meanwhile is opened again.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const FileState state = state_of(path);
    Volume volume = chosen(open_any(path, options), options);
    if (fs::is_directory(path) || state_of(path) == state) return volume;
  }
  refuse_as_changed();
}

void check_exists(const fs::path& path) {
  if (!fs::exists(path)) refuse("there is no such file or folder");
}

Volume open_decoded(const fs::path& path, const ReadOptions& options, std::int64_t max_held_bytes) {
  Volume volume = open_chosen(fs::absolute(path), options);
  check_axes(volume.geometry);
  if (volume.irregularity.empty()) volume.irregularity = shear_of(volume.geometry);
  if (!volume.irregularity.empty() && !options.regrid)
    refuse("{}; resample it with `regrid`", volume.irregularity);
  return decoded(volume, max_held_bytes);
}

const Format& writable_format_of(const fs::path& path) {
  const Format* format = format_of(path);
  // A folder that is named like an image is more likely a mistake than a place for slices.
  if (!format && (path.string().ends_with('/') || fs::is_directory(path))) return slice_folder;
  if (!format || !format->start)
    refuse("{}; use .nii.gz, .nii, .nrrd, .mha, .tif, .png, .jpg, or folder/ for slices",
           format ? fmt::format("{} is read but not written", format->extension)
                  : "its extension names no format");
  return *format;
}

class FileReader : public VoxelReader {
 public:
  FileReader(const Volume& volume, fs::path path)
      : path_(std::move(path)),
        voxel_bytes_(volume.voxel_bytes()),
        reader_(naming_the_file("read", path_, volume.open)) {}

  void read(std::int64_t first, std::span<std::byte> voxels) override {
    const Polling polling(poll);
    naming_the_file("read", path_, [&] { reader_->read(first * voxel_bytes_, voxels); });
  }
  void finish() override {
    const Polling polling(poll);
    naming_the_file("read", path_, [&] { reader_->finish(); });
  }

 private:
  fs::path path_;
  std::int64_t voxel_bytes_;
  std::unique_ptr<Reader> reader_;
};

/// No Image can say where irregular slices lie, so until they are resampled they have a size alone.
Geometry stored_grid_of(const Volume& volume) {
  return volume.irregularity.empty() ? volume.geometry : Geometry{volume.geometry.size};
}

Image streamed(const Volume& volume, const fs::path& path) {
  return stream_in({[=] { return std::make_unique<FileReader>(volume, path); },
                    volume.in_order || volume.decodes_blocks},
                   pixel_type_for(volume.type), stored_grid_of(volume), volume.components);
}

Image loaded(const Volume& volume) {
  const PixelType type = pixel_type_for(volume.type);
  return {load(volume).memory, type, stored_grid_of(volume), volume.components};
}

Image as_asked_for(Image stored, const Volume& volume, const ReadOptions& options) {
  if (volume.only_component) stored = component(stored, {*volume.only_component});
  if (!options.regrid || volume.irregularity.empty()) return stored;
  return regridded(stored, volume, *options.regrid);
}

}  // namespace

Image read(const fs::path& path) {
  return read(path, {});
}

Image read(const fs::path& path, const ReadOptions& options) {
  static const std::int64_t half_of_memory = Context({.device = "cpu"}).device().memory_bytes / 2;
  return naming_the_file("read", path, [&] {
    check_exists(path);
    // Values that are held for conversion are in memory beside the result.
    const Volume volume = open_decoded(path, options, half_of_memory / 2);
    const bool fits = volume.byte_count() <= half_of_memory;
    return as_asked_for(fits ? loaded(volume) : streamed(volume, path), volume, options);
  });
}

Image read_streamed(const fs::path& path) {
  return read_streamed(path, {});
}

Image read_streamed(const fs::path& path, const ReadOptions& options) {
  return naming_the_file("read", path, [&] {
    check_exists(path);
    wait_for_next_stamp(path);
    const Volume volume = open_decoded(path, options, max_held_while_streaming);
    return as_asked_for(streamed(volume, path), volume, options);
  });
}

std::vector<Series> list_series(const fs::path& path) {
  return naming_the_file("read", path, [&] {
    check_exists(path);
    const Contents contents = open_any(fs::absolute(path), {});
    std::vector<Series> list(contents.series.begin(), contents.series.end());
    for (Series& series : list)
      if (series.name.empty()) series.name = last_name_of(path);
    return list;
  });
}

Transform read_transform(const fs::path& path) {
  const auto reading = [&](const auto& work) { return naming_the_file("read", path, work); };
  const std::optional<Transform> saved = reading([&] {
    check_exists(path);
    return read_transform_file(path);
  });
  if (saved) return *saved;
  const Image field = read_streamed(path);
  return reading([&] { return Transform::displacement(field); });
}

void write(const Image& image, const fs::path& path, const Context& context) {
  // Only the output's own faults get its name: those of the computation and its inputs pass.
  const auto writing = [&](const auto& work) { return naming_the_file("write", path, work); };
  // Computing may take minutes, so whatever can be refused is refused first.
  const Format format = writing([&] { return writable_format_of(path); });
  const std::unique_ptr<Output> output =
      writing([&] { return format.start({path, layout_of(image), context.threads()}); });
  const VoxelSink sink = [&](std::span<const std::byte> voxels) {
    writing([&] { output->write(voxels); });
  };
  if (format.takes_planes && image.components() > 1) {
    const Image computed = image.evaluate(context);
    for (int index = 0; index < image.components(); ++index)
      stream_out(component(computed, {index}), sink, context);
  } else {
    stream_out(image, sink, context);
  }
  writing([&] { output->commit(); });
}

}  // namespace voxlane
