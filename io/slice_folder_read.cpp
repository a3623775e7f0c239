// Stacks 2D files by the numbers in their names, and refuses names that are not one unbroken run.

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "formats.hpp"
#include "refuse.hpp"
#include "slice_names.hpp"
#include "stack.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

using OpenSlice = Volume (*)(const fs::path& path, std::int64_t file_count);

/// Null for a file that is no slice.
OpenSlice opener_for(const fs::path& path) {
  if (path.filename().string().starts_with('.')) return nullptr;
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".tif" || extension == ".tiff") return open_tiff_slice;
  if (extension == ".png") return [](const fs::path& file, std::int64_t) { return open_png(file); };
  if (extension == ".jpg" || extension == ".jpeg")
    return [](const fs::path& file, std::int64_t) { return open_jpeg(file); };
  return nullptr;
}

std::vector<std::string> slice_names_in(const fs::path& folder) {
  std::vector<std::string> names;
  bool has_folders = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) {
      has_folders = true;
    } else if (opener_for(entry.path())) {
      names.push_back(entry.path().filename().string());
    }
  }
  if (names.empty()) {
    refuse(
        "it holds no DICOM files, and no TIFF, PNG or JPEG slices{}",
        has_folders ? "; folders inside it are not searched, so name the one with the slices" : "");
  }
  std::ranges::sort(names);
  return names;
}

/// The names of one time point and channel, which must go as far as any other's.
std::vector<std::string> unbroken_run(const std::vector<NamedSlice>& all, const Choice& choice) {
  std::vector<std::string> names;
  std::uint64_t next = all.front().place;
  for (const NamedSlice& slice : all) {
    if (slice.time != choice.time.value_or(0) || slice.channel != choice.channel) continue;
    if (!names.empty() && slice.place + 1 == next)
      refuse("{} and {} have the same number", names.back(), slice.name);
    if (slice.place != next)
      refuse("it has a missing slice: there is a gap in the numbering between {} and {}",
             names.empty() ? "its start" : names.back(), slice.name);
    names.push_back(slice.name);
    ++next;
  }
  if (names.empty() || next != all.back().place + 1)
    refuse("it has a missing slice: that time point or channel has none like {}", all.back().name);
  return names;
}

Volume open_slice(const fs::path& path, std::int64_t file_count) {
  if (!fs::is_regular_file(path)) refuse("it is not a regular file");
  Volume slice = opener_for(path)(path, file_count);
  if (slice.geometry.size[2] != 1)
    refuse("it is a stack of {} pages, not one slice", slice.geometry.size[2]);
  return slice;
}

std::string summary_of(const Layout& layout) {
  return fmt::format("{}x{} {}{}", layout.geometry.size[0], layout.geometry.size[1],
                     c_name_of(layout.type),
                     layout.components > 1 ? fmt::format("[{}]", layout.components) : "");
}

Volume stacked_slices(const fs::path& folder, const std::vector<std::string>& names) {
  Stack stack{folder};
  Layout layout;
  std::vector<Rescale> rescales;
  for (const std::string& name : names) {
    const fs::path path = folder / name;
    const Volume slice = naming_the_slice(path, folder, [&] {
      stack.slices.push_back({stack.files.size()});
      stack.files.push_back({path, state_of(path)});
      return open_slice(path, std::ssize(names));
    });
    if (rescales.empty()) layout = slice;
    if (summary_of(slice) != summary_of(layout))
      refuse("its slices differ in size or pixel type: {} is {}, and {} is {}", names.front(),
             summary_of(layout), name, summary_of(slice));
    rescales.push_back(slice.rescales.front());
  }
  layout.geometry.size[2] = std::ssize(names);
  stack.open = [files = stack.files](std::size_t file) {
    return open_slice(files[file].path, std::ssize(files)).open();
  };
  Volume volume = stacked(std::move(stack), layout);
  volume.rescales = std::move(rescales);
  return volume;
}

StoredSeries named_series(const fs::path& folder, const std::vector<NamedSlice>& slices) {
  StoredSeries series;
  series.time_points = std::ranges::max(slices, {}, &NamedSlice::time).time + 1;
  series.channels = std::ranges::max(slices, {}, &NamedSlice::channel).channel + 1;
  series.description = slices.front().name;
  if (slices.size() > 1) series.description += " to " + slices.back().name;
  const std::int64_t depth = std::ranges::count_if(slices, [&](const NamedSlice& slice) {
    return slice.time == slices.front().time && slice.channel == slices.front().channel;
  });
  try {
    series.size = open_slice(folder / slices.front().name, depth).geometry.size;
    series.size[2] = depth;
  } catch (const Error& error) {
    // It is listed all the same, and stands in no other's way.
    series.description += fmt::format("; cannot be read: {}", error.what());
  }
  series.open = [=](const Choice& choice) {
    return stacked_slices(folder, unbroken_run(slices, choice));
  };
  return series;
}

}  // namespace

Contents open_slice_folder(const fs::path& folder) {
  const std::vector<std::string> names = slice_names_in(folder);
  const fs::path first = folder / names.front();
  if (opener_for(first) == open_tiff_slice && fs::is_regular_file(first) &&
      naming_the_slice(first, folder, [&] { return is_ome_set_of(first, names); }))
    return naming_the_slice(first, folder, [&] { return open_tiff(first); });

  Contents contents;
  const std::vector<std::vector<NamedSlice>> all = series_among(names);
  for (const std::vector<NamedSlice>& slices : all) {
    contents.series.push_back(named_series(folder, slices));
    contents.series.back().number = std::ssize(contents.series) - 1;
  }
  contents.remark =
      fmt::format("such as {} and {}", all.front().front().name, all.back().front().name);
  return contents;
}

}  // namespace voxlane::io
