// Finds the DICOM images in a folder, and sorts them into series.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "dicom_series.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;
using DicomFiles = std::vector<std::shared_ptr<const DicomFile>>;

/// Stray files are passed over, but not a slice that was cut short. macOS leaves "._" twins.
bool claims_to_be_dicom(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.ends_with(".dcm") && !name.starts_with("._");
}

template <class Iterator>
std::vector<fs::path> files_in(const Iterator& entries) {
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : entries)
    if (entry.is_regular_file()) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

bool have_same_bytes(const DicomFile& one, const DicomFile& other) {
  if (one.state.size != other.state.size) return false;
  std::ifstream first = open_for_reading(one.path);
  std::ifstream second = open_for_reading(other.path);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

DicomFiles images_among(const std::vector<fs::path>& paths, const fs::path& source) {
  DicomFiles images;
  // A download or a copy that was repeated leaves one file under two names.
  std::map<std::pair<std::string, Point>, const DicomFile*> originals;
  for (const fs::path& path : paths) {
    std::optional<DicomFile> image = naming_the_slice(path, source, [&] {
      if (is_dicom(path)) return inspect_dicom(path);
      if (claims_to_be_dicom(path)) refuse("it is truncated, or not DICOM");
      return std::optional<DicomFile>();
    });
    if (!image) continue;
    const auto file = std::make_shared<const DicomFile>(std::move(*image));
    const Point place = file->frames.empty() ? Point{} : file->frames.front().position;
    const auto [original, is_new] = originals.insert({{file->instance_uid, place}, file.get()});
    if (is_new || !have_same_bytes(*original->second, *file)) images.push_back(file);
  }
  return images;
}

DicomFiles images_at(const fs::path& source) {
  const std::vector<fs::path> paths =
      fs::is_directory(source) ? files_in(fs::directory_iterator(source)) : std::vector{source};
  DicomFiles images = images_among(paths, source);
  // A scanner's disc has an index at its top, and the images in folders below.
  const auto is_index = [](const fs::path& path) {
    return lower_case(path.filename().string()) == "dicomdir";
  };
  if (images.empty() && std::ranges::any_of(paths, is_index)) {
    const fs::path top = paths.front().parent_path();
    images = images_among(files_in(fs::recursive_directory_iterator(top)), source);
  }
  if (images.empty()) refuse("it holds no DICOM object with pixel data");
  return images;
}

/// Empty if the two can lie in one volume.
std::string_view difference_between(const DicomSlice& one, const DicomSlice& other) {
  if (one.file->frame_layout != other.file->frame_layout) return "size or pixel type";
  if (length(one->x_axis - other->x_axis) > 1e-3 || length(one->y_axis - other->y_axis) > 1e-3)
    return "orientation, as a localiser's do";
  for (int axis = 0; axis < 2; ++axis)
    if (std::abs(one->spacing[axis] - other->spacing[axis]) > 1e-4 * std::abs(one->spacing[axis]))
      return "pixel spacing";
  return {};
}

/// Splits the files of one Series Instance UID, which may have a localiser among them.
std::vector<std::vector<DicomSlice>> like_slices_in(const DicomFiles& files) {
  std::vector<std::vector<DicomSlice>> groups;
  for (const auto& file : files) {
    for (std::int64_t number = 0; number < std::ssize(file->frames); ++number) {
      const DicomSlice slice{file, number};
      auto group = std::ranges::find_if(groups, [&](const std::vector<DicomSlice>& each) {
        return difference_between(each.front(), slice).empty();
      });
      if (group == groups.end()) group = groups.emplace(group);
      group->push_back(slice);
    }
  }
  // By what they hold and not by their files' names, so that a number keeps its meaning.
  std::ranges::stable_sort(groups, {}, [](const std::vector<DicomSlice>& group) {
    const DicomSlice& first = group.front();
    return std::tuple(-std::ssize(group), first.file->frame_layout.geometry.size, first->x_axis,
                      first->y_axis, first->spacing);
  });
  return groups;
}

/// A series that cannot be read is listed all the same, and stands in no other's way.
StoredSeries unreadable(const DicomFile& file, const std::string& cause) {
  return {{.description = "cannot be read: " + cause, .size = file.frame_layout.geometry.size},
          [cause](const Choice& /*choice*/) -> Volume { refuse("{}", cause); }};
}

/// Lower-case runs of ASCII letters. They are the same in every character set.
std::vector<std::string> words_of(const std::string& text) {
  std::string letters = lower_case(text);
  std::ranges::replace_if(letters, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  const std::vector<std::string_view> parts = parts_of(letters, ' ');
  return {parts.begin(), parts.end()};
}

bool names_patient(const std::string& text, std::string name) {
  const std::vector<std::string> words = words_of(text);
  for (const std::string& word : words_of(name)) {
    // Two letters turn up within many words.
    if (word.size() > 2 ? lower_case(text).find(word) != std::string::npos
                        : word.size() == 2 && std::ranges::count(words, word) > 0)
      return true;
  }
  std::ranges::replace(name, '=', '^');
  return std::ranges::any_of(parts_of(name, '^'), [&](std::string_view part) {
    return part.size() > 2 && text.find(part) != std::string::npos;
  });
}

/// Japanese switches between character sets by escapes.
bool is_beyond_ascii(const std::string& text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c > 127 || c == '\x1b'; });
}

/// A path and a DICOM file seldom share a character set, so other scripts cannot be compared.
bool may_name_patient(const std::string& file_name, const std::string& name) {
  return names_patient(file_name, name) || (is_beyond_ascii(file_name) && is_beyond_ascii(name));
}

void describe(StoredSeries& series, const DicomFile& file) {
  series.number = file.series_number;
  std::vector<std::string> parts{file.modality, file.series_description, series.description};
  std::erase_if(parts, [&](const std::string& part) {
    return part.empty() || names_patient(part, file.patient_name);
  });
  series.description = fmt::to_string(fmt::join(parts, "; "));
  // The file's character set is not known.
  std::ranges::replace_if(series.description, [](char c) { return c < ' ' || c > '~'; }, '?');
}

void add_series(Contents& contents, const DicomFiles& files, const fs::path& source) {
  const auto add = [&](StoredSeries series, const DicomFile& file) {
    describe(contents.series.emplace_back(std::move(series)), file);
  };
  for (const auto& file : files) {
    if (file->refusal.empty()) continue;
    const std::string name = file->path == source ? "" : file->path.filename().string() + ": ";
    return add(unreadable(*file, name + file->refusal), *file);
  }
  const std::vector<std::vector<DicomSlice>> groups = like_slices_in(files);
  if (groups.size() > 1)
    contents.remark =
        fmt::format("because slices of series {} differ in {}", files.front()->series_number,
                    difference_between(groups[0].front(), groups[1].front()));
  for (const std::vector<DicomSlice>& slices : groups) {
    try {
      add(series_of(slices, source), *slices.front().file);
    } catch (const Error& error) {
      add(unreadable(*slices.front().file, error.what()), *slices.front().file);
    }
  }
}

/// Series that share number 4 become 4001, 4002 and so on, so that 4 chooses none by chance.
void number_apart(std::vector<StoredSeries>& all) {
  std::multiset<std::int64_t> taken;
  for (const StoredSeries& series : all) taken.insert(series.number);
  for (StoredSeries& series : all) {
    if (taken.count(series.number) == 1) continue;
    series.number *= 1000;
    while (taken.contains(++series.number)) continue;
    taken.insert(series.number);
  }
  std::ranges::sort(all, {}, &Series::number);
}

}  // namespace

bool holds_dicom(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    return entry.is_regular_file() && naming_the_slice(entry.path(), folder, [&] {
             return claims_to_be_dicom(entry.path()) || is_dicom(entry.path());
           });
  });
}

Contents open_dicom(const fs::path& path) {
  std::map<std::string, DicomFiles> by_uid;
  bool is_named_after_patient = false;
  for (const auto& file : images_at(path)) {
    by_uid[file->series_uid].push_back(file);
    is_named_after_patient |= may_name_patient(last_name_of(path), file->patient_name);
  }
  Contents contents;
  for (const DicomFiles& files : std::views::values(by_uid)) add_series(contents, files, path);
  number_apart(contents.series);
  if (is_named_after_patient)
    for (StoredSeries& series : contents.series)
      series.name = fmt::format("series {}", series.number);
  return contents;
}

}  // namespace voxlane::io
