#pragma once

// The table of handles. Its lock is held to look one up, never while a call works.

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string_view>

#include "voxlane/context.hpp"
#include "voxlane/image.hpp"
#include "voxlane/transform.hpp"

namespace voxlane::c {

/// What a context's handle stands for. Each call makes its own Context, to be cancelled apart.
struct OpenContext {
  ContextOptions options{};
  std::atomic<std::int64_t> uploaded_bytes = 0;
  std::atomic<std::int64_t> downloaded_bytes = 0;
};

/// Tells the kinds of handle apart, and names them in messages.
template <class T>
inline constexpr std::string_view kind_of = T::kind;
template <>
inline constexpr std::string_view kind_of<OpenContext> = "a context";
template <>
inline constexpr std::string_view kind_of<Image> = "an image";
template <>
inline constexpr std::string_view kind_of<Transform> = "a transform";

/// Where an object was made, and what stops the call that uses it.
struct Scope {
  std::shared_ptr<OpenContext> context{};
  std::stop_token stop{};
};

/// Keeps an object alive during a call, even if another thread closes its handle.
template <class T>
struct Held {
  std::shared_ptr<T> object;
  Scope scope;

  auto& operator*() const { return *object; }
  T* operator->() const { return object.get(); }
};

Held<void> find_handle(int handle, std::string_view kind);
int add_handle(std::shared_ptr<void> object, std::string_view kind, const Scope& scope);

template <class T>
Held<T> hold(int handle) {
  Held<void> found = find_handle(handle, kind_of<T>);
  return {std::static_pointer_cast<T>(std::move(found.object)), std::move(found.scope)};
}

/// Throws Cancelled if the call was stopped, so that it leaves no handle behind a close_all.
template <class T>
int open_handle(std::shared_ptr<T> object, const Scope& scope = {}) {
  return add_handle(std::move(object), kind_of<T>, scope);
}

}  // namespace voxlane::c
