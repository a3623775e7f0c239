#include "handles.hpp"

#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "status.hpp"
#include "voxlane/error.hpp"

namespace voxlane::c {
namespace {

class HandleTable {
 public:
  /// Never destroyed: at exit a driver may be gone before the last image is.
  static HandleTable& instance() {
    static auto* const table = new HandleTable;
    return *table;
  }

  Held<void> find(int handle, std::string_view kind) {
    const std::scoped_lock lock(mutex_);
    const Entry& entry = at(handle);
    if (entry.kind != kind) {
      fail_with(VOXLANE_WRONG_KIND, "handle {} is {}, not {}", handle, entry.kind, kind);
    }
    return {entry.object, {entry.context, entry.stop.get_token()}};
  }

  int add(std::shared_ptr<void> object, std::string_view kind, const Scope& scope) {
    Entry entry{std::move(object), kind, scope.context};
    const std::scoped_lock lock(mutex_);
    if (scope.stop.stop_requested()) throw Cancelled("cancelled");
    if (last_ == std::numeric_limits<int>::max()) {
      fail_with(VOXLANE_OUT_OF_MEMORY, "this process has used all {} handles", last_);
    }
    entries_.emplace(++last_, std::move(entry));
    return last_;
  }

  void cancel(int handle) {
    const std::scoped_lock lock(mutex_);
    const void* const target = at(handle).object.get();
    for (auto& [number, entry] : entries_) {
      if (number == handle || entry.context.get() == target) entry.cancel();
    }
  }

  void cancel_all() {
    const std::scoped_lock lock(mutex_);
    for (auto& [number, entry] : entries_) entry.cancel();
  }

  void close(int handle) {
    if (handle == VOXLANE_DEFAULT_CONTEXT) return;
    Entries::node_type closed;  // freed after the lock is dropped, since that can wait for a GPU
    const std::scoped_lock lock(mutex_);
    at(handle).stop.request_stop();
    closed = entries_.extract(handle);
  }

  void close_all() {
    Entries closed = first_entries();
    const std::scoped_lock lock(mutex_);
    closed.swap(entries_);
    for (auto& [number, entry] : closed) entry.stop.request_stop();
  }

 private:
  struct Entry {
    std::shared_ptr<void> object;
    std::string_view kind;
    std::shared_ptr<OpenContext> context;
    std::stop_source stop{};

    /// Calls under way hold tokens of the old source, and later ones get the new.
    void cancel() { std::exchange(stop, std::stop_source()).request_stop(); }
  };
  using Entries = std::map<int, Entry>;

  static Entries first_entries() {
    const auto context = std::make_shared<OpenContext>();
    return {{VOXLANE_DEFAULT_CONTEXT, {context, kind_of<OpenContext>, context}}};
  }

  Entry& at(int handle) {
    const auto found = entries_.find(handle);
    if (found != entries_.end()) return found->second;
    fail_with(VOXLANE_STALE_HANDLE, "handle {} {}", handle,
              handle > 0 && handle <= last_ ? "has been closed" : "was never opened");
  }

  std::mutex mutex_;
  Entries entries_ = first_entries();
  int last_ = VOXLANE_DEFAULT_CONTEXT;
};

}  // namespace

Held<void> find_handle(int handle, std::string_view kind) {
  return HandleTable::instance().find(handle, kind);
}

int add_handle(std::shared_ptr<void> object, std::string_view kind, const Scope& scope) {
  return HandleTable::instance().add(std::move(object), kind, scope);
}

extern "C" {

int voxlane_cancel(int handle, char* error, int error_size) {
  return status_of(error, error_size, [&] { HandleTable::instance().cancel(handle); });
}

int voxlane_cancel_all(char* error, int error_size) {
  return status_of(error, error_size, [] { HandleTable::instance().cancel_all(); });
}

int voxlane_close(int handle, char* error, int error_size) {
  return status_of(error, error_size, [&] { HandleTable::instance().close(handle); });
}

int voxlane_close_all(char* error, int error_size) {
  return status_of(error, error_size, [] { HandleTable::instance().close_all(); });
}

int voxlane_abort(void* /*instance_data*/) {
  return voxlane_cancel_all(nullptr, 0);
}

}  // extern "C"

}  // namespace voxlane::c
