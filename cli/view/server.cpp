#include "server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>
#include <optional>
#include <thread>

#include "access.hpp"
#include "page_files.hpp"
#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

constexpr const char* loopback = "127.0.0.1";
constexpr std::size_t max_body_bytes = 256 << 10;
// An open connection holds a thread, and a browser opens six.
constexpr std::size_t connection_threads = 24;

enum Status : std::uint16_t {
  ok = 200,
  bad_request = 400,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  length_required = 411,
  content_too_large = 413,
  unsupported_media_type = 415,
  internal_error = 500,
};

struct Refusal {
  Status status;
  std::string reason;
};

httplib::Headers protective_headers() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
           "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
           "require-trusted-types-for 'script'"},
          {"Cross-Origin-Opener-Policy", "same-origin"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"X-Content-Type-Options", "nosniff"},
          // The address holds the token, and the replies hold a patient.
          {"Referrer-Policy", "same-origin"},
          {"Cache-Control", "no-store"}};
}

std::string content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

Reply plain(const std::string& text) {
  return {"text/plain; charset=utf-8", text};
}

/// Through a provider, which the library neither copies nor compresses, and whose failure is the
/// one way to make it close a connection.
void respond(httplib::Response& response, Status status, Reply reply, bool then_closes = false) {
  response.status = status;
  if (!reply.notes.empty()) response.set_header("Voxlane-Notes", reply.notes);
  if (then_closes) response.set_header("Connection", "close");
  const auto body = std::make_shared<const std::string>(std::move(reply.body));
  response.set_content_provider(
      body->size(), reply.content_type,
      [body, then_closes](std::size_t /*offset*/, std::size_t /*length*/, httplib::DataSink& sink) {
        return sink.write(body->data(), body->size()) && !then_closes;
      });
}

/// The library's own limit misses a body that is chunked, compressed or of unstated length.
std::optional<Refusal> check_body(const httplib::Request& request) {
  if (request.has_header("Transfer-Encoding")) return {{length_required, "a body needs a length"}};
  if (request.method == "GET") {
    if (request.has_header("Content-Length")) return {{bad_request, "a GET has no body"}};
    return {};
  }
  if (request.method != "POST") return {{method_not_allowed, "only GET and POST are answered"}};
  const std::string length = request.get_header_value("Content-Length");
  std::size_t bytes = 0;
  const auto [end, error] = std::from_chars(length.data(), length.data() + length.size(), bytes);
  if (error != std::errc() || *end != '\0') return {{length_required, "a body needs a length"}};
  if (bytes > max_body_bytes) {
    return {{content_too_large, fmt::format("a request has at most {} bytes", max_body_bytes)}};
  }
  if (request.has_header("Content-Encoding") ||
      request.get_header_value("Content-Type") != "application/json") {
    return {{unsupported_media_type, "a body is application/json, not compressed"}};
  }
  return {};
}

}  // namespace

class Server::State {
 public:
  explicit State(int port) : port_(port) {
    http_.set_default_headers(protective_headers());
    http_.set_tcp_nodelay(true);
    http_.set_keep_alive_max_count(std::numeric_limits<int>::max());
    http_.new_task_queue = [] { return new httplib::ThreadPool(connection_threads); };
    // The default, SO_REUSEPORT, would let two servers share a port.
    http_.set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    if (port == 0) port_ = http_.bind_to_any_port(loopback);
    if (port == 0 ? port_ < 0 : !http_.bind_to_port(loopback, port)) {
      throw Error(fmt::format("cannot listen on port {} of {}: {}", port, loopback,
                              std::generic_category().message(errno)));
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { http_.stop(); }

  int port() const { return port_; }
  std::string address() const { return fmt::format("http://{}:{}/{}/", loopback, port_, token_); }

  void start(const Site& site) {
    site_ = site;
    http_.set_pre_routing_handler(std::bind_front(&State::admit, this));
    http_.Post(".*", std::bind_front(&State::answer, this));
    listener_ = std::jthread([this] { http_.listen_after_bind(); });
    // A stop before then would be lost.
    while (!http_.is_running()) std::this_thread::yield();
  }

 private:
  /// What follows /TOKEN/.
  std::string_view name_in(const httplib::Request& request) const {
    return std::string_view(request.path).substr(token_.size() + 2);
  }

  std::optional<Refusal> check(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    if (request.get_header_value_count("Host") != 1 || !names_loopback(host)) {
      return {{forbidden, "the host must be localhost or 127.0.0.1"}};
    }
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host) {
      return {{forbidden, "requests from other pages are refused"}};
    }
    const std::string_view path = request.path;
    const std::size_t end = path.find('/', 1);
    if (!path.starts_with('/') || end == std::string_view::npos ||
        !is_token(path.substr(1, end - 1), token_)) {
      return {{forbidden, "open the whole address that `voxlane view` printed, to its last slash"}};
    }
    if (request.method == "POST" && !site_.routes.contains(name_in(request))) {
      return {{not_found, "there is no such route"}};
    }
    return check_body(request);
  }

  /// Comes before any body is read. It leaves only a sound POST to the library's routing.
  httplib::Server::HandlerResponse admit(const httplib::Request& request,
                                         httplib::Response& response) const {
    // Ranges are ignored, as HTTP allows: the library would apply them unchecked to any reply.
    const_cast<httplib::Request&>(request).ranges.clear();
    if (const auto refusal = check(request)) {
      // A body that is left unread must not be taken for the next request.
      respond(response, refusal->status, plain(refusal->reason), true);
    } else if (request.method == "GET") {
      send_file(name_in(request), response);
    } else {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    return httplib::Server::HandlerResponse::Handled;
  }

  void send_file(std::string_view name, httplib::Response& response) const {
    const auto file = page_files().find(name.empty() ? site_.front_page : name);
    if (file == page_files().end())
      return respond(response, not_found, plain("there is no such page"));
    respond(response, ok, {content_type_of(file->first), std::string(file->second)});
  }

  void answer(const httplib::Request& request, httplib::Response& response) const {
    try {
      respond(response, ok, site_.routes.find(name_in(request))->second(request.body));
    } catch (const Cancelled& error) {
      respond(response, conflict, plain(error.what()));
    } catch (const Error& error) {
      respond(response, bad_request, plain(error.what()));
    } catch (const std::bad_alloc&) {
      respond(response, internal_error, plain("out of memory"));
    } catch (const std::exception& error) {
      respond(response, internal_error, plain(error.what()));
    }
  }

  const std::string token_ = new_token();
  int port_;
  Site site_;
  httplib::Server http_;
  std::jthread listener_;
};

Server::Server(int port) : state_(std::make_unique<State>(port)) {}

Server::~Server() = default;

int Server::port() const {
  return state_->port();
}

std::string Server::address() const {
  return state_->address();
}

void Server::start(const Site& site) {
  state_->start(site);
}

}  // namespace voxlane::viewer
