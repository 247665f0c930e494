#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "host/serve/http.hpp"

namespace credent {

/// Bounds the memory of the bodies that are being read or waiting their turn.
struct BodyLimits {
  /// Of one, unpacked.
  std::int64_t max_bytes = 0;
  /// What remains for all together.
  std::atomic<std::int64_t> room = 0;
};

/// The text of a request's body, unpacked and without a byte-order mark. It takes up its share of
/// the room for as long as it lives.
class RequestBody {
 public:
  /// Throws HttpRefusal as soon as a limit is passed, and for what cannot be unpacked.
  RequestBody(const HttpRequest& request, BodyLimits& limits);

  [[nodiscard]] std::string& text() { return text_; }

 private:
  struct Share {
    BodyLimits* limits;
    std::int64_t bytes = 0;
    ~Share() { limits->room += bytes; }
  };

  void append(std::string_view bytes);
  void unpack();

  Share share_;
  std::string text_;
};

/// Tells apart the bodies that a sender gave the same key by mistake. It is stored.
[[nodiscard]] std::string body_digest(std::string_view text);

}  // namespace credent
