#pragma once

// Converts the number at the start of a text. A loop over digits mispredicts wherever their count
// changes, which is most of the time that reading a table takes. So the common form, digits, a
// mark, a fraction and a short exponent, is taken eight bytes at a time; fast_float does the rest.

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace credent::io {

inline constexpr std::array<std::uint64_t, 16> powers_of_ten = [] {
  std::array<std::uint64_t, 16> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Eight letters, with the digits turned into their values.
inline std::uint64_t load_digits(const char* text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ ('0' * each_byte);
}

/// The top bit of the first byte that is no digit, and of some later ones.
inline std::uint64_t above_nine(std::uint64_t word) {
  return ((word + (0x80 - 10) * each_byte) | word) & (0x80 * each_byte);
}

/// Joins neighbours into numbers of two, four and eight digits.
inline std::uint64_t join_digits(std::uint64_t word) {
  word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  return word * (1 + (std::uint64_t{10000} << 32)) >> 32;
}

/// For up to 15 digits. Both operands are then exact, so the quotient is rounded once.
inline double exact_quotient(std::uint64_t digits, std::size_t fraction, bool negative) {
  const auto exact = [](std::uint64_t n) { return static_cast<double>(std::int64_t(n)); };
  const auto bits = std::bit_cast<std::uint64_t>(exact(digits) / exact(powers_of_ten[fraction]));
  return std::bit_cast<double>(bits | std::uint64_t{negative} << 63);
}

/// Sets `value` to `digits` times ten to the `power`. Returns false if that needs long arithmetic.
inline bool round_to_double(std::uint64_t digits, int power, bool negative, double& value) {
  const auto rounded = fast_float::compute_float<fast_float::binary_format<double>>(power, digits);
  fast_float::to_float(negative, rounded, value);
  return rounded.power2 >= 0;
}

/// Appends up to eight digits to `number`, moves past them and returns their count.
inline int take_eight_digits(const char*& text, std::uint64_t& number) {
  const std::uint64_t word = load_digits(text);
  const int count = std::countr_zero(above_nine(word)) / 8;
  // Shifts out what follows the digits, in two steps because it may be all 64 bits.
  number =
      number * powers_of_ten[count] + join_digits(word << (32 - 4 * count) << (32 - 4 * count));
  text += count;
  return count;
}

/// Sets `exponent` if four letters are one such as e-05.
inline bool read_short_exponent(const char* text, int& exponent) {
  const auto is_digit = [&](int i) { return text[i] >= '0' && text[i] <= '9'; };
  // In ASCII, the comma lies between the two signs.
  const int sign = ',' - text[1];
  if ((text[0] | 0x20) != 'e' || sign * sign != 1 || !is_digit(2) || !is_digit(3)) return false;
  exponent = sign * (10 * (text[2] - '0') + text[3] - '0');
  return true;
}

/// Each takes in those before it, and is slower.
enum class Spelling { eight_letters, fixed, with_exponent };

/// Whether a text of known length is a minus at most, and then up to 19 digits, of which fewer than
/// 16 precede any decimal mark, and perhaps a short exponent. Reads up to 25 bytes from `begin`. No
/// step waits to learn where the one before it ended.
template <Spelling most>
bool read_usual_number(const char* begin, const char* end, char decimal, double& value) {
  const bool negative = *begin == '-';
  begin += static_cast<int>(negative);
  int exponent = 0;
  if (most == Spelling::with_exponent && end - begin > 4 && read_short_exponent(end - 4, exponent))
    end -= 4;
  const std::size_t length = end - begin;
  if (length < 1 || length > (most == Spelling::eight_letters ? 8 : 23)) return false;
  std::size_t size = std::min<std::size_t>(length, 8);
  std::uint64_t word = load_digits(begin) << 8 * (8 - size);
  std::uint64_t others = above_nine(word);
  std::uint64_t digits = 0;
  if (others == 0 && length > 8) {
    if (length > 20) return false;
    size = std::min<std::size_t>(length - 8, 8);
    digits = join_digits(word);
    begin += 8;
    word = load_digits(begin) << 8 * (8 - size);
    others = above_nine(word);
    digits *= powers_of_ten[size - static_cast<int>(others != 0)];
  }
  if (others == 0) {
    value = exact_quotient(digits + join_digits(word), 0, negative);
    return length < 16 && exponent == 0;
  }
  const std::size_t rest = end - begin - size;
  const std::size_t fraction = rest + 7 - static_cast<unsigned>(std::countr_zero(others)) / 8;
  if ((others & (others - 1)) != 0 || *(end - 1 - fraction) != decimal || length == 1) return false;
  // The digits before the mark move up into its place.
  digits += join_digits((word & -(others << 1)) | (word & ((others >> 7) - 1)) << 8);

  if (rest > 0) {
    const std::size_t last = std::min<std::size_t>(rest, 8);
    const std::uint64_t middle = load_digits(begin + 8) << (63 - 8 * (rest - last)) << 1;
    const std::uint64_t tail = load_digits(end - 8) & (~std::uint64_t{0} << 8 * (8 - last));
    if ((above_nine(middle) | above_nine(tail)) != 0) return false;
    if (rest > 12 && digits >= powers_of_ten[19 - rest]) return false;
    digits = digits * powers_of_ten[rest] + join_digits(middle) * 100'000'000 + join_digits(tail);
  }
  const int power = exponent - static_cast<int>(fraction);
  if (length > 16 || (exponent != 0 && (power > 0 || power < -15)))
    return round_to_double(digits, power, negative, value);
  value = exact_quotient(digits, -power, negative);
  return true;
}

/// Returns the end of the number that starts at `begin`, or `begin` if there is none. `value` is
/// correctly rounded: 0 or infinite beyond the range of float64.
inline const char* read_bare_number(const char* begin, const char* end, char decimal,
                                    double& value) {
  const auto in_general = [&] {
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    return fast_float::from_chars_advanced(begin, end, value, options).ptr;
  };
  constexpr int farthest_read = 1 + 16 + 1 + 24 + 5;
  if (end - begin < farthest_read) return in_general();

  const bool negative = *begin == '-';
  const char* next = begin + static_cast<int>(negative);
  std::uint64_t digits = 0;
  int whole = take_eight_digits(next, digits);
  if (whole == 8) whole += take_eight_digits(next, digits);
  // A zero before the mark does not count towards the digits that fit.
  const int length = digits == 0 ? 0 : whole;
  int fraction = 0;
  if (*next == decimal) {
    fraction = take_eight_digits(++next, digits);
    if (fraction == 8) {
      fraction += take_eight_digits(next, digits);
      fraction += take_eight_digits(next, digits);
    }
  }
  if (whole == 0 || whole == 16 || length + fraction > 19) return in_general();
  int power = -fraction;
  if ((*next | 0x20) == 'e') {
    int exponent = 0;
    if (!read_short_exponent(next, exponent) || (next[4] >= '0' && next[4] <= '9'))
      return in_general();
    power += exponent;
    next += 4;
  }
  if (whole + fraction <= 15 && power <= 0 && power >= -15) {
    value = exact_quotient(digits, -power, negative);
    return next;
  }
  return round_to_double(digits, power, negative, value) ? next : in_general();
}

}  // namespace credent::io
