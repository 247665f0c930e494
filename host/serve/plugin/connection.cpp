// cpp-httplib parses each request and frames its answer. The socket stays ours, because the
// library's own loop bounds neither the headers' size nor their time, and would read the body of a
// refused request as the next request.

#include <httplib.h>

#include <charconv>
#include <exception>

#include "host/serve/plugin/parts.hpp"
#include "host/serve/plugin/timed_socket.hpp"

namespace credent {
namespace {

class LibraryStream : public httplib::Stream {
 public:
  explicit LibraryStream(TimedSocket& socket) : socket_(&socket) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, std::size_t count) override { return socket_->read(bytes, count); }
  ssize_t write(const char* bytes, std::size_t count) override {
    return socket_->write({bytes, count}) ? static_cast<ssize_t>(count) : -1;
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // NOLINTNEXTLINE(modernize-use-override): version 0.10 has no such member
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  socket_t socket() const override { return socket_->descriptor(); }

 private:
  TimedSocket* socket_;
};

class ChunkedOutput : public HttpOutput {
 public:
  ChunkedOutput(httplib::DataSink& sink, TimedSocket& socket) : sink_(&sink), socket_(&socket) {}

  // An empty chunk would end the body.
  bool write(std::string_view bytes) override {
    return bytes.empty() || sink_->write(bytes.data(), bytes.size());
  }
  bool flush() override { return socket_->flush(); }
  bool wanted() override { return socket_->wanted(); }

 private:
  httplib::DataSink* sink_;
  TimedSocket* socket_;
};

/// -1 for chunks. Throws HttpRefusal unless there is just one way to find the body's end.
std::int64_t announced_length(const HttpRequest& request) {
  const std::size_t lengths = request.headers.count("content-length");
  const std::size_t codings = request.headers.count("transfer-encoding");
  if (lengths + codings > 1) throw HttpRefusal(400, "the body's length is given twice");
  if (codings == 1) {
    if (ascii_lower_case(request.header("transfer-encoding")) == "chunked") return -1;
    throw HttpRefusal(400, "the only Transfer-Encoding is chunked");
  }
  if (lengths == 0) return 0;
  const std::string_view text = request.header("content-length");
  std::int64_t length = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), length);
  if (problem != std::errc() || end != text.data() + text.size() || length < 0) {
    throw HttpRefusal(400, "Content-Length is not a number of bytes");
  }
  return length;
}

class Conversation : public httplib::Server {
 public:
  Conversation(int socket, int stopping, const HttpSettings& settings)
      : settings_(&settings), socket_(socket, stopping, settings.timeout_seconds) {
    // Streams end once this is invalid.
    svr_sock_ = socket;
    set_pre_routing_handler([this](const httplib::Request& parsed, httplib::Response& response) {
      if (parsed.method == "POST") return HandlerResponse::Unhandled;
      answer(response, nullptr);
      return HandlerResponse::Handled;
    });
    Post("/", [this](const httplib::Request&, httplib::Response& response,
                     const httplib::ContentReader& reader) { answer(response, &reader); });
    set_post_routing_handler([this](const httplib::Request&, httplib::Response& response) {
      for (const char* name : {"Accept-Ranges", "Connection", "Keep-Alive"}) {
        response.headers.erase(name);
      }
      if (!answered_) {
        // The library refused it, and left the body empty.
        response.headers.clear();
        fill(settings_->refuse({response.status,
                                "the request's line or headers are malformed, or "
                                "one is longer than 8192 bytes"}),
             response);
        response.set_header("Content-Length", std::to_string(response.body.size()));
      }
      response.set_header("Connection", reusable_ ? "keep-alive" : "close");
    });
  }

  void run() {
    LibraryStream stream(socket_);
    try {
      for (bool open = true; open;) {
        // Leaves room for the lines around chunks.
        if (!socket_.await_request(2 * (settings_->max_body_bytes + max_request_head_bytes)))
          return;
        answered_ = reusable_ = false;
        bool closed = false;
        open = process(*this, stream, closed);
        open = socket_.flush() && open && reusable_;
      }
    } catch (const HttpRefusal& refusal) {
      (void)socket_.write(refusal_text(*settings_, refusal));
    }
    socket_.linger();
  }

 private:
  /// Since version 0.18 the library asks for the two ends' addresses, which nothing here reads.
  template <class Self>
  static bool process(Self& self, LibraryStream& stream, bool& closed) {
    const std::function<void(httplib::Request&)> setup = [&](httplib::Request& parsed) {
      self.take(parsed, closed);
    };
    if constexpr (requires { self.process_request(stream, "", 0, "", 0, false, closed, setup); }) {
      return self.process_request(stream, "", 0, "", 0, false, closed, setup);
    } else {
      return self.process_request(stream, false, closed, setup);
    }
  }

  /// Leaves the library only what it needs to find the body's end. Otherwise it would serve ranges,
  /// pack answers with Brotli's slowest setting, take a gzip body that is cut short for a whole
  /// one, and ask for a body before anyone has checked the token.
  void take(httplib::Request& parsed, bool closed) {
    request_ = {.method = parsed.method, .path = std::exchange(parsed.path, "/")};
    client_closes_ = closed;
    for (const auto& [name, value] : std::exchange(parsed.headers, {})) {
      const auto field = request_.headers.emplace(ascii_lower_case(name), value);
      if (field->first == "content-length" || field->first == "transfer-encoding") {
        parsed.headers.emplace(name, value);
      }
    }
    request_.parameters.insert(parsed.params.begin(), parsed.params.end());
    parsed.ranges.clear();
  }

  void answer(httplib::Response& response, const httplib::ContentReader* reader) {
    bool consumed = false;
    HttpResponse result;
    try {
      request_.length = announced_length(request_);
      consumed = request_.length == 0;
      request_.read_body = [&](const ByteSink& sink) {
        if (consumed || reader == nullptr) return;
        read_body(*reader, sink);
        consumed = true;
      };
      result = settings_->answer(request_);
    } catch (const HttpRefusal& refusal) {
      result = settings_->refuse(refusal);
    }
    answered_ = true;
    reusable_ = consumed && !client_closes_ && !result.endless;
    fill(std::move(result), response);
  }

  void read_body(const httplib::ContentReader& reader, const ByteSink& sink) {
    if (ascii_lower_case(request_.header("expect")) == "100-continue") {
      (void)(socket_.write("HTTP/1.1 100 Continue\r\n\r\n") && socket_.flush());
    }
    std::exception_ptr refused;
    const bool whole = reader([&](const char* bytes, std::size_t count) {
      try {
        sink({bytes, count});
      } catch (...) {
        refused = std::current_exception();
      }
      return !refused;
    });
    if (refused) std::rethrow_exception(refused);
    // The library takes a chunk of the wrong length for the last.
    if (!whole || (request_.length < 0 && !socket_.after_empty_line())) {
      throw socket_.failure().value_or(HttpRefusal(400, "the body's chunks are malformed"));
    }
  }

  void fill(HttpResponse result, httplib::Response& response) {
    response.status = result.status;
    for (const auto& [name, value] : result.headers) response.set_header(name.c_str(), value);
    if (!result.stream) {
      response.set_header("Content-Type", result.content_type);
      response.body = std::move(result.body);
      return;
    }
    const auto provide = [this, stream = std::move(result.stream), endless = result.endless](
                             std::size_t /*offset*/, httplib::DataSink& sink) {
      ChunkedOutput chunks(sink, socket_);
      if (!stream(endless ? static_cast<HttpOutput&>(socket_) : chunks)) return false;
      sink.done();
      return true;
    };
    if (result.endless) {
      response.set_content_provider(result.content_type.c_str(), provide);
    } else {
      response.set_chunked_content_provider(result.content_type.c_str(), provide);
    }
  }

  const HttpSettings* settings_;
  TimedSocket socket_;
  HttpRequest request_;
  bool client_closes_ = false;
  bool answered_ = false;
  /// Whether the next bytes on the socket begin another request.
  bool reusable_ = false;
};

}  // namespace

void serve_connection(int socket, int stopping, const HttpSettings& settings) {
  Conversation(socket, stopping, settings).run();
}

std::string refusal_text(const HttpSettings& settings, const HttpRefusal& refusal) {
  const HttpResponse response = settings.refuse(refusal);
  std::string text = "HTTP/1.1 " + std::to_string(response.status) + " Refused\r\n";
  for (const auto& [name, value] : response.headers) {
    text.append(name).append(": ").append(value).append("\r\n");
  }
  return text + "Connection: close\r\nContent-Type: " + response.content_type +
         "\r\nContent-Length: " + std::to_string(response.body.size()) + "\r\n\r\n" + response.body;
}

}  // namespace credent
