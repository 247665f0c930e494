#pragma once

// What the files of the plug-in give each other.

#include <unistd.h>

#include <utility>

#include "host/serve/plugin.hpp"

namespace credent {

/// Closes a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

[[nodiscard]] std::unique_ptr<Store> open_sqlite_store(const std::string& path, bool may_create);
[[nodiscard]] std::unique_ptr<HttpListener> listen_on_socket(HttpSettings settings);
[[nodiscard]] std::span<const EmbeddedFile> embedded_files();

/// Zstandard, with a checksum. Unpacking gives nothing for damaged bytes.
[[nodiscard]] std::string pack_bytes(std::string_view bytes);
[[nodiscard]] std::optional<std::string> unpack_bytes(std::string_view packed);

/// Answers the requests on a non-blocking socket, until `stopping` becomes readable.
void serve_connection(int socket, int stopping, const HttpSettings& settings);
/// A whole answer that closes the connection, for a request that was not read.
[[nodiscard]] std::string refusal_text(const HttpSettings& settings, const HttpRefusal& refusal);

}  // namespace credent
