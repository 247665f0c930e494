#include "host/serve/guard.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace credent {
namespace {

constexpr std::size_t min_token_length = 16;

/// Without the port and the brackets of an IPv6 address, in lower case.
std::string host_name(std::string_view authority) {
  const std::size_t colon = authority.rfind(':');
  if (colon != std::string_view::npos &&
      (authority.find(':') == colon || authority[colon - 1] == ']') &&
      authority.find_first_not_of("0123456789", colon + 1) == std::string_view::npos) {
    authority = authority.substr(0, colon);
  }
  if (authority.starts_with('[') && authority.ends_with(']')) {
    authority = authority.substr(1, authority.size() - 2);
  }
  return ascii_lower_case(authority);
}

bool is_numeric_address(const std::string& name) {
  in6_addr address{};
  return name.find('\0') == std::string::npos && (inet_pton(AF_INET, name.c_str(), &address) == 1 ||
                                                  inet_pton(AF_INET6, name.c_str(), &address) == 1);
}

/// Takes a time that depends only on the length of `given`.
bool equals_secret(std::string_view given, std::string_view secret) {
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference = difference | static_cast<std::uint8_t>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

bool is_loopback(std::string_view host) {
  const std::string name = host_name(host);
  return name == "localhost" || name == "::1" ||
         (name.starts_with("127.") && is_numeric_address(name));
}

RequestGuard::RequestGuard(const std::string& host, std::string token,
                           std::vector<std::string> allowed_hosts)
    : loopback_(is_loopback(host)), token_(std::move(token)), names_(std::move(allowed_hosts)) {
  constexpr const char* advice =
      "make one with \"openssl rand -hex 24\", and put it in a file for --token-file or in the "
      "variable CREDENT_TOKEN";
  if (token_.empty() && (!loopback_ || !names_.empty())) {
    throw InvalidArgument(fmt::format("other machines can reach {}, so it needs a token; {}",
                                      loopback_ ? names_.front() : host, advice));
  }
  // cpp-httplib would decode a percent sign.
  const bool plain = std::all_of(token_.begin(), token_.end(), [](char letter) {
    return letter > ' ' && letter <= '~' && letter != '%';
  });
  if (!token_.empty() && (!plain || token_.size() < min_token_length || token_.size() > 1024)) {
    throw InvalidArgument(
        fmt::format("a token has {} to 1024 ASCII characters, without spaces or percent signs; {}",
                    min_token_length, advice));
  }
  if (!loopback_) {
    std::array<char, 256> machine{};
    gethostname(machine.data(), machine.size() - 1);
    names_.insert(names_.end(), {host, machine.data(), machine.data() + std::string(".local")});
  }
  for (std::string& name : names_) name = host_name(name);
}

void RequestGuard::check_host(const HttpRequest& request) const {
  if (request.headers.count("host") != 1) throw HttpRefusal(400, "send one Host header");
  const std::string name = host_name(request.header("host"));
  // No one can point a numeric address elsewhere.
  if (is_loopback(name) || (!loopback_ && is_numeric_address(name)) ||
      std::find(names_.begin(), names_.end(), name) != names_.end()) {
    return;
  }
  throw HttpRefusal(403, "the Host header is not a name of this server; --allow-host adds one");
}

void RequestGuard::check_origin(const HttpRequest& request) const {
  const std::string host = ascii_lower_case(request.header("host"));
  const auto [first, last] = request.headers.equal_range("origin");
  const bool own = std::all_of(first, last, [&](const auto& field) {
    const std::string origin = ascii_lower_case(field.second);
    // A proxy that adds TLS passes its own name on.
    return origin == "http://" + host || (!token_.empty() && origin == "https://" + host);
  });
  // Browsers name no origin when a page loads an image or a script, but do send this.
  const std::string_view site = request.header("sec-fetch-site");
  if (!own || !(site.empty() || site == "same-origin" || site == "none")) {
    throw HttpRefusal(403, "requests from a page of another origin are refused");
  }
}

void RequestGuard::check_token(const HttpRequest& request) const {
  if (token_.empty()) return;
  constexpr std::string_view scheme = "bearer ";
  const std::string_view given = request.header("authorization");
  if (ascii_lower_case(given.substr(0, scheme.size())) != scheme ||
      !equals_secret(given.substr(scheme.size()), token_)) {
    throw HttpRefusal(401, "send the server's token as \"Authorization: Bearer TOKEN\"");
  }
}

}  // namespace credent
