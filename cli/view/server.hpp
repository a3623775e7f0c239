#pragma once

#include <memory>
#include <string>

#include "site.hpp"

namespace voxlane::viewer {

/// Serves the page's files and a site's routes, on loopback, to whoever has its address.
class Server {
 public:
  /// Takes the port, or any free one for 0. Throws Error if it cannot.
  explicit Server(int port);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  int port() const;

  /// With the token.
  std::string address() const;

  /// Answers on threads of its own, until it is destroyed.
  void start(const Site& site);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace voxlane::viewer
