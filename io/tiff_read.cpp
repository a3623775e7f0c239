// Makes series, time points and channels of a TIFF file's pages.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "formats.hpp"
#include "input_file.hpp"
#include "ome.hpp"
#include "refuse.hpp"
#include "stack.hpp"
#include "text.hpp"
#include "tiff_description.hpp"
#include "tiff_pages.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<std::int64_t>;
using SharedPages = std::shared_ptr<const TiffPages>;

/// `open_planes` gives the planes of those numbers as slices.
StoredSeries series_of(const Hyperstack& stack, const Index& plane_size,
                       const std::function<Volume(const Numbers&)>& open_planes) {
  StoredSeries series{{.size = {plane_size[0], plane_size[1], stack.slices},
                       .time_points = stack.time_points,
                       .channels = stack.channels}};
  series.stacks_time = stack.slices == 1;
  series.open = [=](const Choice& choice) {
    const std::int64_t first = choice.time.value_or(0);
    const std::int64_t count = choice.time ? 1 : stack.time_points;
    // libtiff reads a million pages of a file, so this is a claim and no more.
    if (count * stack.slices > 1 << 22)
      refuse("its description promises {} slices", count * stack.slices);
    Numbers planes;
    for (std::int64_t time = first; time < first + count; ++time)
      for (std::int64_t z = 0; z < stack.slices; ++z)
        planes.push_back(stack.plane_at(z, choice.channel, time));
    Volume volume = open_planes(planes);
    stack.apply_spacing(volume.geometry);
    return volume;
  };
  return series;
}

/// The full-size pages, by size and pixel type, in the order in which each kind first appears.
std::vector<Numbers> like_pages_in(const TiffPages& tiff) {
  std::vector<Numbers> groups;
  for (std::int64_t number = 0; number < std::ssize(tiff.pages); ++number) {
    if (tiff.pages[number].is_thumbnail) continue;
    auto group = std::ranges::find_if(groups, [&](const Numbers& each) {
      return tiff.pages[each.front()].layout == tiff.pages[number].layout;
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->push_back(number);
  }
  if (groups.empty()) refuse("it holds nothing but thumbnails");
  return groups;
}

Volume planes_of(const Volume& all, const Numbers& planes) {
  Layout layout = all;
  layout.geometry.size[2] = std::ssize(planes);
  return picked(all, layout, layout.slice_bytes(), [planes](std::int64_t z) { return planes[z]; });
}

/// For every description but OME's.
StoredSeries series_in(const SharedPages& tiff, const Numbers& pages,
                       std::string_view description) {
  const TiffPage& first = tiff->pages[pages.front()];
  if (!first.refusal.empty() && std::ssize(pages) == std::ssize(tiff->pages))
    refuse("{}", first.refusal);
  const std::optional<Volume> bare = bare_stack_in(*tiff, imagej_image_count(description));
  const std::int64_t count = bare ? bare->geometry.size[2] : std::ssize(pages);
  const Rescale calibration = calibration_in(description, first.layout.type);
  return series_of(hyperstack_in(description, first, count), first.layout.geometry.size,
                   [=](Numbers planes) {
                     if (!bare)
                       for (std::int64_t& plane : planes) plane = pages[plane];
                     Volume volume = bare ? planes_of(*bare, planes) : volume_of(*tiff, planes);
                     volume.rescales = {calibration};
                     return volume;
                   });
}

bool has_ome(const TiffPages& tiff) {
  return !is_from_imagej(tiff.description) &&
         tiff.description.find("openmicroscopy.org/Schemas/OME") != std::string::npos;
}

/// The file's own metadata, or that of the file that it names, if that is there.
Ome ome_of(const TiffPages& tiff) {
  const int samples = tiff.pages.front().layout.components;
  Ome own = parse_ome(tiff.description, samples);
  const fs::path other = tiff.path.parent_path() / own.metadata_file;
  if (own.metadata_file.empty() || !fs::is_regular_file(other)) return own;
  const bool is_xml = !lower_case(other.extension().string()).starts_with(".tif");
  const std::string xml =
      is_xml ? std::string(std::istreambuf_iterator<char>(open_for_reading(other).rdbuf()), {})
             : scan_tiff(other).description;
  own.images = parse_ome(xml, samples).images;
  return own;
}

std::set<std::string> file_names_in(const Ome& ome) {
  std::set<std::string> names;
  for (const OmeImage& image : ome.images)
    for (const OmeRun& run : image.runs)
      if (!run.file_name.empty()) names.insert(run.file_name);
  return names;
}

/// What the metadata calls the file that it came from, which may have been renamed since.
std::string own_name_in(const Ome& ome, const TiffPages& tiff) {
  const std::set<std::string> names = file_names_in(ome);
  if (names.size() == 1) return *names.begin();
  if (!names.contains(tiff.path.filename().string()) && !ome.uuid.empty())
    for (const OmeImage& image : ome.images)
      for (const OmeRun& run : image.runs)
        if (run.file_uuid == ome.uuid) return run.file_name;
  return tiff.path.filename().string();
}

/// The run that a plane is in, or null.
const OmeRun* run_with(const OmeImage& image, std::int64_t plane) {
  const auto after = std::ranges::upper_bound(image.runs, plane, {}, &OmeRun::first_plane);
  if (after == image.runs.begin()) return nullptr;
  const OmeRun& run = *std::prev(after);
  return !run.count || plane - run.first_plane < *run.count ? &run : nullptr;
}

/// Planes that lie in several files. `pages` are those wanted of each.
Volume stacked_files(const TiffPages& own, Stack stack, const std::vector<Numbers>& pages) {
  std::optional<Layout> layout;
  for (std::size_t file = 0; file < pages.size(); ++file) {
    naming_the_slice(stack.files[file].path, own.path, [&] {
      Layout part = volume_of(scan_tiff(stack.files[file].path), pages[file]);
      part.geometry.size[2] = std::ssize(stack.slices);
      if (layout.value_or(part) != part) refuse("its pages differ from those of the other files");
      layout = part;
    });
  }
  stack.open = [files = stack.files, pages](std::size_t file) {
    return volume_of(scan_tiff(files[file].path), pages[file]).open();
  };
  return stacked(std::move(stack), layout.value_or(Layout{}));
}

Volume ome_planes(const TiffPages& own, const OmeImage& image, const Numbers& planes) {
  Stack stack{own.path};
  std::map<std::string, std::size_t> files;
  std::vector<Numbers> pages;
  for (const std::int64_t plane : planes) {
    const OmeRun* run = run_with(image, plane);
    if (!run) refuse("its description gives no page for plane {}, as after an aborted run", plane);
    const auto [file, is_new] = files.try_emplace(run->file_name, files.size());
    if (is_new) {
      const fs::path path =
          run->file_name.empty() ? own.path : data_file_of(own.path, run->file_name);
      stack.files.push_back({path, state_of(path)});
      pages.emplace_back();
    }
    stack.slices.push_back({file->second, std::ssize(pages[file->second])});
    pages[file->second].push_back(run->first_page + plane - run->first_plane);
  }
  const bool is_all_here = files.size() == 1 && files.contains("");
  return is_all_here ? volume_of(own, pages.front()) : stacked_files(own, std::move(stack), pages);
}

/// One image that fills its file may leave out where its planes are, or count them wrongly.
void settle_only_image(OmeImage& image, const Numbers& pages) {
  const std::int64_t count = image.stack.plane_count();
  if (count != std::ssize(pages))
    refuse("its description promises {} pages, and it has {}", count, pages.size());
  const auto has_run = [&](std::int64_t plane) { return run_with(image, plane) != nullptr; };
  const bool is_in_order = image.runs.size() == 1 && image.runs.front().first_plane == 0;
  if (!is_in_order && std::ranges::all_of(std::views::iota(std::int64_t{0}, count), has_run))
    return;
  image.runs.clear();
  for (const std::int64_t page : pages) image.runs.push_back({std::ssize(image.runs), page, 1});
}

std::string description_of(const OmeImage& image) {
  if (image.stack.channels == 1 || std::ssize(image.channel_names) != image.stack.channels)
    return image.name;
  return fmt::format("{}{}channels: {}", image.name, image.name.empty() ? "" : "; ",
                     fmt::join(image.channel_names, ", "));
}

Contents ome_contents(const SharedPages& tiff) {
  Ome ome = ome_of(*tiff);
  if (ome.images.empty())
    refuse(
        "its OME metadata is in another file{}",
        ome.metadata_file.empty() ? "" : fmt::format(", {}, which is missing", ome.metadata_file));
  const std::string own_name = own_name_in(ome, *tiff);
  for (OmeImage& image : ome.images)
    for (OmeRun& run : image.runs)
      if (run.file_name == own_name) run.file_name.clear();
  if (ome.images.size() == 1 && file_names_in(ome).empty()) {
    const Numbers pages = like_pages_in(*tiff).front();
    settle_only_image(ome.images.front(), pages);
    const Index& size = tiff->pages[pages.front()].layout.geometry.size;
    std::tie(ome.images.front().width, ome.images.front().height) = std::pair(size[0], size[1]);
  }

  Contents contents;
  for (const OmeImage& image : ome.images) {
    const Index size{image.width, image.height, 1};
    StoredSeries series = series_of(image.stack, size, [tiff, image](const Numbers& planes) {
      Volume volume = ome_planes(*tiff, image, planes);
      if (volume.geometry.size[0] != image.width || volume.geometry.size[1] != image.height)
        refuse("its pages do not have the size that its description gives");
      apply_slice_note(tiff->description, volume.geometry);
      return volume;
    });
    series.number = std::ssize(contents.series);
    series.description = description_of(image);
    contents.series.push_back(std::move(series));
  }
  return contents;
}

Contents contents_in(const SharedPages& tiff) {
  if (has_ome(*tiff)) return ome_contents(tiff);
  Contents contents{.remark = "because its pages differ in size or pixel type"};
  for (const Numbers& pages : like_pages_in(*tiff)) {
    const std::int64_t number = std::ssize(contents.series);
    contents.series.push_back(series_in(tiff, pages, number == 0 ? tiff->description : ""));
    contents.series.back().number = number;
  }
  return contents;
}

/// The description may speak of the one slice, or of them all.
Volume ome_slice(const TiffPages& tiff, const Numbers& page, std::int64_t file_count) {
  Volume volume = volume_of(tiff, page);
  const Ome ome = parse_ome(tiff.description, volume.components);
  if (ome.images.size() > 1) refuse("it describes several OME images");
  for (const OmeImage& image : ome.images) {
    const Hyperstack& stack = image.stack;
    const std::int64_t promised = stack.slices > 1 ? stack.slices : stack.time_points;
    if (stack.plane_count() > 1 && promised != file_count)
      refuse("its description promises {} slices, and the folder has {}", promised, file_count);
    stack.apply_spacing(volume.geometry);
  }
  apply_slice_note(tiff.description, volume.geometry);
  return volume;
}

}  // namespace

Contents open_tiff(const fs::path& path) {
  return contents_in(std::make_shared<const TiffPages>(scan_tiff(path)));
}

Volume open_tiff_slice(const fs::path& path, std::int64_t file_count) {
  const auto tiff = std::make_shared<const TiffPages>(scan_tiff(path));
  const std::int64_t count = std::ranges::count(tiff->pages, false, &TiffPage::is_thumbnail);
  if (count > 1) refuse("it is a stack of {} pages, not one slice", count);
  if (has_ome(*tiff) && file_count > 1)
    return ome_slice(*tiff, like_pages_in(*tiff).front(), file_count);
  return chosen(contents_in(tiff), {});
}

bool is_ome_set_of(const fs::path& path, const std::vector<std::string>& names) {
  const TiffPages tiff = scan_tiff(path);
  if (!has_ome(tiff)) return false;
  const std::set<std::string> listed = file_names_in(ome_of(tiff));
  return std::ranges::all_of(names, [&](const std::string& name) { return listed.contains(name); });
}

}  // namespace voxlane::io
