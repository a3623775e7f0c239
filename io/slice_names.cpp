#include "slice_names.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "refuse.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

struct Name {
  std::string text;
  /// What comes before each number, and after the last.
  std::vector<std::string> words{""};
  std::vector<std::string> numbers{};
};

/// Names that differ in their numbers alone. A field is the same number of each.
using Names = std::vector<Name>;
using NameFields = std::vector<std::size_t>;

Name parsed(const std::filesystem::path& path) {
  Name name{path.string()};
  for (const char letter : path.stem().string() + lower_case(path.extension().string())) {
    if (letter < '0' || letter > '9') {
      name.words.back() += letter;
      continue;
    }
    if (name.numbers.empty() || !name.words.back().empty()) {
      name.words.emplace_back();
      name.numbers.emplace_back();
    }
    name.numbers.back() += letter;
  }
  return name;
}

/// Empty for a number that is too long to count anything.
std::optional<std::uint64_t> value_of(const std::string& digits) {
  std::uint64_t value = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return result.ec == std::errc{} ? std::optional(value) : std::nullopt;
}

std::uint64_t count_in(const Name& name, std::size_t field) {
  const std::optional<std::uint64_t> value = value_of(name.numbers[field]);
  if (!value) refuse("the number in {} is too long", name.text);
  return *value;
}

std::string key_of(const Name& name, const NameFields& fields) {
  std::string key;
  for (const std::size_t field : fields) key += name.numbers[field] + '/';
  return key;
}

std::size_t distinct_in(const Names& names, const NameFields& fields) {
  std::set<std::string> keys;
  for (const Name& name : names) keys.insert(key_of(name, fields));
  return keys.size();
}

/// Whether the numbers `fields`, in the order of the names, are a clock's. A clock never returns to
/// a value, as a channel's number does, and it is long or differs in every name.
bool is_timestamp(const Names& names, const NameFields& fields) {
  std::size_t changes = 0;
  for (std::size_t i = 1; i < names.size(); ++i)
    changes += key_of(names[i], fields) != key_of(names[i - 1], fields) ? 1 : 0;
  const std::size_t digits = key_of(names.front(), fields).size() - fields.size();
  const bool is_long = digits >= 6;
  return changes == 0 ||
         (distinct_in(names, fields) == changes + 1 &&
          (is_long || (changes + 1 == names.size() && (changes > 1 || digits > 2))));
}

/// Whether `counter` numbers every file, and all else that changes is a timestamp.
bool counts_frames(Names names, std::size_t counter) {
  std::ranges::sort(names, {}, [&](const Name& name) { return value_of(name.numbers[counter]); });
  // The numbers of one timestamp have one character between them, as in 14-05-59.250.
  std::vector<NameFields> stamps;
  const Name& first = names.front();
  for (std::size_t field = 0; field < first.numbers.size(); ++field) {
    if (field == counter) continue;
    if (field == 0 || field == counter + 1 || first.words[field].size() > 1) stamps.emplace_back();
    stamps.back().push_back(field);
  }
  return std::ranges::all_of(stamps,
                             [&](const NameFields& each) { return is_timestamp(names, each); });
}

/// Of the numbers that differ in every name, the one that spans least.
std::optional<std::size_t> frame_counter_in(const Names& names, const NameFields& varying) {
  std::optional<std::size_t> counter;
  std::uint64_t least_span = 0;
  for (const std::size_t field : varying) {
    std::set<std::uint64_t> values;
    for (const Name& name : names)
      if (const auto value = value_of(name.numbers[field])) values.insert(*value);
    if (values.size() < names.size()) continue;
    const std::uint64_t span = *values.rbegin() - *values.begin();
    if (!counter || span < least_span) std::tie(counter, least_span) = std::pair(field, span);
  }
  return counter && counts_frames(names, *counter) ? counter : std::nullopt;
}

/// The letters before a number, as "ch" in "scan_ch2".
std::string label_of(const Name& name, std::size_t field) {
  std::string word = lower_case(name.words[field]);
  if (word.ends_with('=') || word.ends_with('_') || word.ends_with('-')) word.pop_back();
  return word.substr(word.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
}

/// Takes out of `fields` the one that has the earliest of the `labels`.
std::optional<std::size_t> take_labelled(NameFields& fields, const Name& name,
                                         std::initializer_list<std::string_view> labels) {
  for (const std::string_view label : labels) {
    for (const std::size_t field : fields) {
      if (label_of(name, field) != label) continue;
      std::erase(fields, field);
      return field;
    }
  }
  return std::nullopt;
}

struct Roles {
  std::optional<std::size_t> place{};
  std::optional<std::size_t> time{};
  std::optional<std::size_t> channel{};
  /// Any others that change tell series apart.
  NameFields series{};
};

Roles roles_in(const Names& names) {
  const Name& first = names.front();
  NameFields varying;
  for (std::size_t field = 0; field < first.numbers.size(); ++field)
    if (distinct_in(names, {field}) > 1) varying.push_back(field);
  if (varying.size() == 1) return {varying.front()};
  if (const auto counter = frame_counter_in(names, varying)) return {counter};

  // The surest label comes first: beside "ch", a "c" is a plate's column and a "w" its well.
  Roles roles{take_labelled(varying, first, {"z", "plane", "slice"}),
              take_labelled(varying, first, {"time", "tp", "t"}),
              take_labelled(varying, first, {"channel", "ch", "c", "w"})};
  if (!roles.place && !varying.empty()) {
    const auto most =
        std::ranges::max_element(varying | std::views::reverse, {},
                                 [&](std::size_t field) { return distinct_in(names, {field}); });
    roles.place = *most;
    std::erase(varying, *roles.place);
  }
  // Frames in time are slices, as long as they are the only third axis.
  if (!roles.place) std::swap(roles.place, roles.time);
  roles.series = varying;
  return roles;
}

/// For each name, how many lower values of the field there are.
std::vector<std::int64_t> ranks_in(const Names& names, std::optional<std::size_t> field) {
  std::vector<std::int64_t> ranks(names.size());
  if (!field) return ranks;
  std::map<std::uint64_t, std::int64_t> rank_of;
  for (const Name& name : names) rank_of[count_in(name, *field)] = 0;
  std::int64_t next = 0;
  for (std::int64_t& rank : std::views::values(rank_of)) rank = next++;
  std::ranges::transform(names, ranks.begin(),
                         [&](const Name& name) { return rank_of[count_in(name, *field)]; });
  return ranks;
}

std::vector<NamedSlice> slices_of(const Names& names, const Roles& roles) {
  const std::vector<std::int64_t> times = ranks_in(names, roles.time);
  const std::vector<std::int64_t> channels = ranks_in(names, roles.channel);
  std::vector<NamedSlice> slices;
  slices.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i)
    slices.push_back(
        {names[i].text, roles.place ? count_in(names[i], *roles.place) : 0, times[i], channels[i]});
  std::ranges::stable_sort(slices, {}, &NamedSlice::place);
  return slices;
}

}  // namespace

std::vector<std::vector<NamedSlice>> series_among(std::vector<std::string> names) {
  std::ranges::sort(names);
  std::map<std::vector<std::string>, Names> by_words;
  for (const std::string& text : names) {
    const Name name = parsed(text);
    by_words[name.words].push_back(name);
  }
  std::vector<std::vector<NamedSlice>> series;
  for (const Names& alike : std::views::values(by_words)) {
    const Roles roles = roles_in(alike);
    std::map<std::vector<std::optional<std::uint64_t>>, Names> by_numbers;
    for (const Name& name : alike) {
      std::vector<std::optional<std::uint64_t>> numbers(roles.series.size());
      std::ranges::transform(roles.series, numbers.begin(),
                             [&](std::size_t field) { return value_of(name.numbers[field]); });
      by_numbers[numbers].push_back(name);
    }
    for (const Names& one : std::views::values(by_numbers)) series.push_back(slices_of(one, roles));
  }
  return series;
}

}  // namespace voxlane::io
