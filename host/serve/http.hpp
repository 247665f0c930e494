#pragma once

// HTTP as the service sees it. The plug-in implements it with cpp-httplib.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "credent/core/error.hpp"

namespace credent {

/// Ends a request with a status and its cause.
class HttpRefusal : public Error {
 public:
  HttpRefusal(int code, const std::string& cause) : Error(cause), status(code) {}
  int status;
};

[[nodiscard]] inline std::string ascii_lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return result;
}

using HttpFields = std::multimap<std::string, std::string, std::less<>>;
using ByteSink = std::function<void(std::string_view)>;

struct HttpRequest {
  std::string method;
  std::string path;
  /// Names are in lower case.
  HttpFields headers;
  HttpFields parameters;
  /// The announced length of the body, or -1 if it comes in chunks.
  std::int64_t length = 0;
  /// Passes on the body as it was sent, piece by piece. Until it is called, nothing of the body is
  /// read or asked for. Throws HttpRefusal if the body is late or cut short.
  std::function<void(const ByteSink&)> read_body;

  /// Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

/// The body of an answer that is sent as it comes about.
class HttpOutput {
 public:
  virtual ~HttpOutput() = default;
  /// Each is false once the client has gone or stopped reading.
  [[nodiscard]] virtual bool write(std::string_view bytes) = 0;
  [[nodiscard]] virtual bool flush() = 0;
  /// Also false once the server is stopping.
  [[nodiscard]] virtual bool wanted() = 0;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  HttpFields headers = {};
  /// Writes the body instead, and returns whether that is complete.
  std::function<bool(HttpOutput&)> stream = {};
  /// Whether the stream has no end of its own. Otherwise it is sent in chunks, so that the client
  /// can tell when it is cut short.
  bool endless = false;
};

/// Bytes in a request's line and headers together.
inline constexpr std::size_t max_request_head_bytes = 16384;

struct HttpSettings {
  std::string host;
  int port = 0;
  int max_connections = 0;
  /// Only bounds the framing around a body; `answer` limits the body itself.
  std::int64_t max_body_bytes = 0;
  double timeout_seconds = 0;
  /// Runs on the connection's own thread, and does not throw.
  std::function<HttpResponse(const HttpRequest&)> answer;
  /// Words the listener's own refusals.
  std::function<HttpResponse(const HttpRefusal&)> refuse;
};

class HttpListener {
 public:
  virtual ~HttpListener() = default;
  [[nodiscard]] virtual int port() const = 0;
  /// Serves until `stop`, then waits for the answers that are under way.
  virtual void run() = 0;
  /// Safe in a signal handler, and before `run`.
  virtual void stop() = 0;
};

}  // namespace credent
