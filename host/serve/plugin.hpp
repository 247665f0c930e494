#pragma once

// libcredent_service.so holds all that needs SQLite or cpp-httplib, which brings OpenSSL with it,
// and the monitor page. No other command pays for loading them.

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "host/serve/http.hpp"
#include "host/serve/store.hpp"

namespace credent {

struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

struct ServicePlugin {
  /// Of credent. Comes first in every version.
  const char* version;
  /// Locks the file. Throws InvalidArgument, and leaves it as it was, if it is in use, no store, or
  /// of a newer format. `may_create` allows a missing one.
  std::unique_ptr<Store> (*open_store)(const std::string& path, bool may_create);
  /// Throws InvalidArgument if the address cannot be had.
  std::unique_ptr<HttpListener> (*listen)(HttpSettings settings);
  std::span<const EmbeddedFile> (*files)();
};

/// Loads it once. Throws Error if that fails.
[[nodiscard]] const ServicePlugin& service_plugin();

}  // namespace credent

extern "C" __attribute__((visibility("default"))) const credent::ServicePlugin*
credent_service_plugin();
