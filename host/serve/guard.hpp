#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/serve/http.hpp"

namespace credent {

/// Whether this is "localhost" or an address that only this machine can reach.
[[nodiscard]] bool is_loopback(std::string_view host);

/// Decides who may talk to the service. Each check throws HttpRefusal.
class RequestGuard {
 public:
  /// For a server that listens on `host`. Throws InvalidArgument for a weak token, or for none
  /// where one is needed.
  RequestGuard(const std::string& host, std::string token, std::vector<std::string> allowed_hosts);

  /// The name that the client used must be ours. A web page can point a name of its own at this
  /// machine, and its requests would then pass for those of our page.
  void check_host(const HttpRequest& request) const;
  /// No web page but ours may be behind the request.
  void check_origin(const HttpRequest& request) const;
  void check_token(const HttpRequest& request) const;

 private:
  bool loopback_;
  std::string token_;
  std::vector<std::string> names_;
};

}  // namespace credent
