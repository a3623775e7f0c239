#pragma once

// The table of operations. An operation enters it by defining a TableEntry beside its function.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ops/text/values.hpp"
#include "voxlane/steps.hpp"

namespace voxlane {

struct Loaders {
  ImageLoader image;
  TransformLoader transform;
};

/// A key of a step, and the member of Options that it sets.
template <class Options>
struct Key {
  /// The default shown to users is the member's own, so the two cannot drift apart.
  template <class T, class Owner>
    requires std::derived_from<Options, Owner>
  Key(const char* name, T Owner::* member, const char* unit, const char* help)
      : info{name, Value<T>::accepts(), unit, Value<T>::show(defaults().*member), help},
        set([member](Options& options, const std::string& text, const Loaders& loaders) {
          if constexpr (std::is_same_v<T, ImageSource>) {
            if (!loaders.image) fail("images cannot be named here");
            options.*member = std::bind_front(loaders.image, text);
          } else if constexpr (std::is_same_v<T, TransformSource>) {
            if (!loaders.transform) fail("transforms cannot be named here");
            options.*member = std::bind_front(loaders.transform, text);
          } else {
            options.*member = Value<T>::parse(text);
          }
        }) {}

  static const Options& defaults() {
    static const Options options{};
    return options;
  }

  ParameterInfo info;
  std::function<void(Options&, const std::string&, const Loaders&)> set;
};

template <class Options>
Key<Options> border_key() {
  return {"border", &Options::border, "", "what lies beyond the edge"};
}

class TableEntry {
 public:
  /// The text after each `=`, by key.
  using Settings = std::map<std::string, std::string, std::less<>>;

  struct About {
    const char* name;
    const char* summary;
    const char* details = "";
  };

  template <class Options>
  using Function = std::function<Image(const Image&, const Options&)>;

  template <class Options>
  TableEntry(const About& about, Image (*function)(const Image&, const Options&),
             const std::vector<Key<Options>>& keys)
      : TableEntry(about, Function<Options>(function), keys) {}

  template <class Options>
  TableEntry(const About& about, const Function<Options>& function,
             const std::vector<Key<Options>>& keys)
      : TableEntry(about) {
    for (const Key<Options>& key : keys) info_.parameters.push_back(key.info);
    bind_ = [function, keys, about](const Settings& settings, const Loaders& loaders) {
      Options options{};
      for (const Key<Options>& key : keys) {
        const auto setting = settings.find(key.info.name);
        if (setting == settings.end()) continue;
        try {
          key.set(options, setting->second, loaders);
        } catch (const Error& error) {
          fail("{}: {}: {}", about.name, key.info.name, error.what());
        }
      }
      return [function, options](const Image& image) { return function(image, options); };
    };
  }

  TableEntry(const TableEntry&) = delete;
  TableEntry& operator=(const TableEntry&) = delete;
  ~TableEntry() = default;

  /// Throws Error, suggesting the nearest name, if there is none.
  static const TableEntry& find(std::string_view name);

  const OperationInfo& info() const { return info_; }

  /// Throws Error for a key that the operation lacks, or a value of the wrong form.
  Pipeline bind(const Settings& settings, const Loaders& loaders) const;

 private:
  explicit TableEntry(const About& about);

  OperationInfo info_;
  std::function<Pipeline(const Settings&, const Loaders&)> bind_;
};

}  // namespace voxlane
