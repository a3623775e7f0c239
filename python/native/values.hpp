#pragma once

// Options and results cross as plain values: a struct as a dict, an enum as its name, and a list of
// numbers or points as a NumPy array.

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "records.hpp"

namespace voxlane::python {

template <class T>
concept Record = requires(T& record) { fields(record, [](const char*, auto&) {}); };

/// The number type and the shape of a T that is a number, or arrays of numbers.
template <class T>
struct Block {
  using Number = T;
  static void add_shape(std::vector<std::size_t>& /*shape*/) {}
};

template <class T, std::size_t Length>
struct Block<std::array<T, Length>> {
  using Number = typename Block<T>::Number;
  static void add_shape(std::vector<std::size_t>& shape) {
    shape.push_back(Length);
    Block<T>::add_shape(shape);
  }
};

template <class T>
concept Numbers = std::is_arithmetic_v<typename Block<T>::Number>;

template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
nb::object dump(const T& value) {
  if constexpr (Record<T>) {
    nb::dict all;
    fields(const_cast<T&>(value),
           [&](const char* name, const auto& field) { all[name] = dump(field); });
    return all;
  } else if constexpr (std::is_enum_v<T>) {
    return nb::cast(names_of(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (Optional<T>) {
    return value ? dump(*value) : nb::none();
  } else if constexpr (!List<T>) {
    const nb::object object = nb::cast(value, nb::rv_policy::copy);
    return nb::isinstance<nb::list>(object) ? nb::tuple(object) : object;
  } else if constexpr (Numbers<typename T::value_type>) {
    using Item = typename T::value_type;
    std::vector shape{value.size()};
    Block<Item>::add_shape(shape);
    auto* const copy = new T(value);
    using Array = nb::ndarray<nb::numpy, typename Block<Item>::Number>;
    return nb::cast(Array(copy->data(), shape.size(), shape.data(), owner_of(copy)));
  } else {
    nb::list items;
    for (const auto& item : value) items.append(dump(item));
    return items;
  }
}

template <class T>
void load(nb::handle from, T& value, const char* key);

/// From a dict, an object's attributes, or a sequence in the fields' order. None keeps a default.
template <Record T>
void load_record(nb::handle from, T& record, const char* key) {
  const bool by_name = nb::isinstance<nb::dict>(from) || nb::hasattr(from, "__dict__");
  if (by_name) {
    const auto all = nb::cast<nb::dict>(nb::getattr(from, "__dict__", from));
    return fields(record, [&](const char* name, auto& field) {
      if (all.contains(name)) load(all[name], field, name);
    });
  }
  const nb::tuple all(from);
  std::size_t count = 0;
  fields(record, [&](const char* /*name*/, auto& field) {
    if (count < all.size()) load(all[count], field, key);
    ++count;
  });
  if (count != all.size())
    throw Error(fmt::format("{} takes {} values, not {}", key, count, all.size()));
}

[[noreturn]] inline void refuse_type(nb::handle from, const char* key) {
  throw nb::type_error(fmt::format("{} cannot be {:.80}", key, nb::repr(from).c_str()).c_str());
}

template <class T>
void load_list(nb::handle from, std::vector<T>& list, const char* key) {
  list.clear();
  if constexpr (Numbers<T>) {
    nb::ndarray<const typename Block<T>::Number, nb::c_contig, nb::device::cpu> array;
    if (nb::try_cast(from, array, false) && array.ndim() > 0 &&
        array.nbytes() == array.shape(0) * sizeof(T)) {
      list.resize(array.shape(0));
      if (!list.empty()) std::memcpy(list.data(), array.data(), array.nbytes());
      return;
    }
  }
  for (const nb::handle item : from) load(item, list.emplace_back(), key);
}

template <class T>
void load(nb::handle from, T& value, const char* key) {
  if (from.is_none()) return;
  if constexpr (Record<T>) {
    load_record(from, value, key);
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find(names, std::string_view(nb::str(from).c_str()));
    if (found == names.end()) {
      throw Error(
          fmt::format("{}: {} is not {}", key, nb::repr(from).c_str(), fmt::join(names, "|")));
    }
    value = static_cast<T>(found - names.begin());
  } else if constexpr (Optional<T>) {
    load(from, value.emplace(blank<typename T::value_type>()), key);
  } else if constexpr (List<T>) {
    load_list(from, value, key);
  } else {
    // The package's Image and Transform hold the library's as `_core`.
    if (!nb::try_cast(nb::getattr(from, "_core", from), value)) refuse_type(from, key);
  }
}

template <class T>
T load(nb::handle from, const char* key = "options") {
  T value = blank<T>();
  load(from, value, key);
  return value;
}

}  // namespace voxlane::python
