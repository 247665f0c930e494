#pragma once

// Base64 as in RFC 4648, with padding.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace credent {

inline constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

[[nodiscard]] inline std::string encode_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i <= group.size(); ++i) {
      text[first / 3 * 4 + i] = base64_digits[bits >> (18 - 6 * i) & 63U];
    }
  }
  return text;
}

/// Empty for text with other characters.
[[nodiscard]] inline std::optional<std::string> decode_base64(std::string_view text) {
  std::array<int, 256> values{};
  std::ranges::fill(values, -1);
  for (int i = 0; i < 64; ++i) values[static_cast<unsigned char>(base64_digits[i])] = i;
  std::string bytes;
  bytes.reserve(text.size() / 4 * 3);
  unsigned bits = 0;
  int count = 0;
  for (const unsigned char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    if (values[digit] < 0) return std::nullopt;
    bits = bits << 6 | values[digit];
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes.push_back(static_cast<char>(bits >> count));
  }
  return bytes;
}

}  // namespace credent
