// Stacks 2D files by the numbers in their names, and refuses names that are not one unbroken run.

#include <algorithm>
#include <charconv>
#include <string>
#include <utility>
#include <vector>

#include "formats.hpp"
#include "refuse.hpp"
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

struct Name {
  std::string text;
  /// The name with a slash in place of each number.
  std::string pattern{};
  std::vector<std::string> numbers{};
  /// The value of the number that counts the slices.
  std::uint64_t place = 0;
};

Name parsed(const fs::path& path) {
  Name name{path.filename().string()};
  for (const char letter : path.stem().string() + lower_case(path.extension().string())) {
    if (letter < '0' || letter > '9') {
      name.pattern += letter;
      continue;
    }
    if (!name.pattern.ends_with('/')) {
      name.pattern += '/';
      name.numbers.emplace_back();
    }
    name.numbers.back() += letter;
  }
  return name;
}

[[noreturn]] void refuse_as_several_series(const Name& one, const Name& other) {
  refuse("it holds several series, such as {} and {}; put each in a folder of its own", one.text,
         other.text);
}

/// Which number counts the slices. The names may differ in no other way.
std::size_t counter_in(const std::vector<Name>& names) {
  const Name& first = names.front();
  std::size_t counter = first.numbers.size();
  for (const Name& name : names) {
    if (name.pattern != first.pattern) refuse_as_several_series(first, name);
    for (std::size_t index = 0; index < first.numbers.size(); ++index) {
      if (index == counter || name.numbers[index] == first.numbers[index]) continue;
      if (counter < first.numbers.size()) refuse_as_several_series(first, name);
      counter = index;
    }
  }
  if (counter == first.numbers.size()) refuse_as_several_series(first, names.back());
  return counter;
}

void sort_by_number(std::vector<Name>& names) {
  std::ranges::sort(names, {}, &Name::text);
  const std::size_t counter = counter_in(names);
  for (Name& name : names) {
    const std::string& digits = name.numbers[counter];
    if (std::from_chars(digits.data(), digits.data() + digits.size(), name.place).ec != std::errc{})
      refuse("the number in {} is too long", name.text);
  }
  std::ranges::stable_sort(names, {}, &Name::place);
  for (std::size_t z = 1; z < names.size(); ++z) {
    const std::uint64_t step = names[z].place - names[z - 1].place;
    if (step == 0) refuse_as_several_series(names[z - 1], names[z]);
    if (step > 1)
      refuse("it has a missing slice: there is a gap in the numbering between {} and {}",
             names[z - 1].text, names[z].text);
  }
}

std::vector<Name> slices_in(const fs::path& folder) {
  std::vector<Name> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (opener_for(entry.path()) && !entry.is_directory()) names.push_back(parsed(entry.path()));
  if (names.empty()) refuse("it holds no DICOM files, and no TIFF, PNG or JPEG slices");
  if (names.size() > 1) sort_by_number(names);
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

}  // namespace

Volume open_slice_folder(const fs::path& folder) {
  const std::vector<Name> names = slices_in(folder);
  Stack stack{folder};
  Layout layout;
  std::vector<Rescale> rescales;
  for (const Name& name : names) {
    const fs::path path = folder / name.text;
    const Volume slice = naming_the_slice(path, folder, [&] {
      stack.slices.push_back({stack.files.size()});
      stack.files.push_back({path, state_of(path)});
      return open_slice(path, std::ssize(names));
    });
    if (rescales.empty()) layout = slice;
    if (summary_of(slice) != summary_of(layout))
      refuse("its slices differ in size or pixel type: {} is {}, and {} is {}", names.front().text,
             summary_of(layout), name.text, summary_of(slice));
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

}  // namespace voxlane::io
