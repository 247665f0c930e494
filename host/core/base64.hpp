#pragma once

// Base64 as in RFC 4648, with padding.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace credent {

inline constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline void append_base64(std::string& text, std::string_view bytes) {
  // Two digits for each 12 bits.
  static constexpr auto pairs = [] {
    std::array<std::array<char, 2>, 4096> table{};
    for (int i = 0; i < 4096; ++i) table[i] = {base64_digits[i / 64], base64_digits[i % 64]};
    return table;
  }();
  const std::size_t start = text.size();
  text.resize(start + (bytes.size() + 2) / 3 * 4);
  char* out = text.data() + start;
  const auto put = [&out](std::uint8_t a, std::uint8_t b, std::uint8_t c) {
    std::memcpy(out, pairs[a << 4 | b >> 4].data(), 2);
    std::memcpy(out + 2, pairs[(b & 15) << 8 | c].data(), 2);
    out += 4;
  };
  for (; bytes.size() >= 3; bytes.remove_prefix(3)) put(bytes[0], bytes[1], bytes[2]);
  if (bytes.empty()) return;
  put(bytes[0], bytes.size() == 2 ? bytes[1] : 0, 0);
  std::fill(out + bytes.size() - 3, out, '=');
}

[[nodiscard]] inline std::string encode_base64(std::string_view bytes) {
  std::string text;
  append_base64(text, bytes);
  return text;
}

/// Empty for text with other characters.
[[nodiscard]] inline std::optional<std::string> decode_base64(std::string_view text) {
  static constexpr auto values = [] {
    std::array<std::uint32_t, 256> table{};
    table.fill(~0U);
    for (int i = 0; i < 64; ++i) table[static_cast<std::uint8_t>(base64_digits[i])] = i;
    return table;
  }();
  text = text.substr(0, text.find_last_not_of('=') + 1);
  const std::size_t size = text.size() * 3 / 4;
  std::string bytes(size + 3, '\0');
  char* out = bytes.data();
  std::uint32_t all = 0;
  const auto take = [&](const char* group) {
    const auto at = [&](int i) { return values[static_cast<std::uint8_t>(group[i])]; };
    const std::uint32_t bits = at(0) << 18 | at(1) << 12 | at(2) << 6 | at(3);
    all |= bits;
    for (const int shift : {16, 8, 0}) *out++ = static_cast<char>(bits >> shift);
  };
  for (; text.size() >= 4; text.remove_prefix(4)) take(text.data());
  take((std::string(text) + "AAAA").data());
  if (all >> 24 != 0) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace credent
