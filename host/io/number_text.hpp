#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace credent::io {

/// The fewest digits that read back as a number, spelled as by fmt's "{}".
struct NumberText {
  /// The length of "-1.2345678901234567e-308".
  static constexpr std::size_t longest = 24;
  /// The bytes that `write` may overwrite.
  static constexpr std::size_t room = 2 * longest + 1;

  /// Returns the end of the text.
  [[nodiscard]] char* write(char* text) const {
    std::memcpy(text, &letters[start], longest);
    text[point] = '.';
    std::memcpy(text + point + 1, &letters[start + point], longest);
    return text + size;
  }

  /// From `start` on, the text without its point. That may lie beyond `size`, and is then not seen.
  alignas(8) std::array<char, 61> letters;
  std::uint8_t start;
  std::uint8_t point;
  std::uint8_t size;
};

/// Fills one of `texts` for each value. Many at once are several times faster than one by one.
void spell_numbers(std::span<const double> values, NumberText* texts);

}  // namespace credent::io
