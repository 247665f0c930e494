// Printing numbers is most of the time of writing a table, and the libraries spend most of theirs
// on mispredicted branches. So the usual number takes a path with hardly any, after Giulietti, "The
// Schubfach way to render doubles" (2020). Every case that needs care is left to fmt.

#include "host/io/number_text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace credent::io {
namespace {

static_assert(std::endian::native == std::endian::little);

using Wide = unsigned __int128;
using Longs = std::uint64_t __attribute__((vector_size(16)));
using Shorts = std::uint16_t __attribute__((vector_size(16)));

constexpr std::uint64_t eight_digits = 100'000'000;
constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;

/// 0.digits times ten to the `point`, with 17 digits of which the first is not 0. Without digits
/// it stands for a number that is left to fmt.
struct Decimal {
  std::uint64_t digits;
  int point;
};

/// Whether a fraction of 64 bits is too near a whole number to tell its side.
bool is_doubtful(std::uint64_t fraction) { return fraction + 32 < 64; }

/// Gives up on subnormal, tiny and special numbers, on powers of two, whose neighbours are not
/// equally far, and on ties.
Decimal find_shortest(std::uint64_t bits) {
  const int binary = static_cast<int>(bits >> 52 & 0x7FF) - 1075;
  if (binary < -1023 || binary > 971 || bits % hidden_bit == 0) return {};

  // Scaled by ten to this power, neighbouring numbers lie between 1 and 10 apart.
  const int power = -(binary * 315653 >> 20);
  const int shift = binary + (power * 217706 >> 16);
  using fast_float::powers;
  const std::uint64_t* scale =
      &powers::power_of_five_128[2 * std::ptrdiff_t{power - powers::smallest_power_of_five}];
  const std::uint64_t significand = (bits % hidden_bit + hidden_bit) << (shift + 1);
  // These have 64 bits behind the point.
  const Wide scaled = Wide{significand} * scale[0] + (Wide{significand} * scale[1] >> 64);
  const Wide reach = Wide{scale[0]} * (1U << shift);
  const Wide low = scaled - reach;
  const Wide high = scaled + reach;
  const Wide nearest = scaled + (std::uint64_t{1} << 63);
  if (is_doubtful(low) || is_doubtful(high) || is_doubtful(nearest)) return {};

  // At most one multiple of ten is within reach, and any shorter number is that one.
  const std::uint64_t round = static_cast<std::uint64_t>(high >> 64) / 10 * 10;
  const std::uint64_t is_in_reach = -std::uint64_t{round > static_cast<std::uint64_t>(low >> 64)};
  const std::uint64_t digits = (round & is_in_reach) | (nearest >> 64 & ~is_in_reach);
  const int lacks = digits < 10'000'000'000'000'000 ? 1 : 0;
  return {digits * (1 + 9 * lacks), 17 - lacks - power};
}

/// A number below 1e8 as two of four digits, the first in the lower half.
std::uint64_t split_digits(std::uint64_t number) {
  return (number << 32) - (number * 109951163 >> 40) * ((std::uint64_t{10000} << 32) - 1);
}

/// The digits of two numbers below 1e8, one in each byte.
Longs spread_digits(std::uint64_t first, std::uint64_t second) {
  const auto fours = std::bit_cast<Shorts>(Longs{split_digits(first), split_digits(second)});
  const Shorts hundreds = fours / 100;
  const Shorts twos =
      hundreds | std::bit_cast<Shorts>(std::bit_cast<Longs>(fours - hundreds * 100) << 16);
  const Shorts tens = twos / 10;
  return std::bit_cast<Longs>(tens | (twos - tens * 10) << 8);
}

void spell_decimal(Decimal decimal, bool negative, NumberText& text) {
  constexpr int first_place = 7;
  const std::uint64_t nine = decimal.digits / eight_digits;
  const std::uint32_t first = static_cast<std::uint32_t>(nine) / eight_digits;
  const Longs rest =
      spread_digits(nine - first * eight_digits, decimal.digits - nine * eight_digits);
  const Longs letters = rest | 0x3030303030303030;
  std::memset(text.letters.data(), '0', first_place + 1);
  text.letters[first_place] = static_cast<char>('0' + first);
  std::memcpy(&text.letters[first_place + 1], &letters, sizeof letters);
  // The exponent of a float64 tells the last byte that is not 0, without a branch.
  const double ends = static_cast<double>(static_cast<std::int64_t>(rest[1])) * 0x1p65 +
                      static_cast<double>(static_cast<std::int64_t>(2 * rest[0] + 1));
  int count = static_cast<int>((std::bit_cast<std::uint64_t>(ends) >> 52) - 1023 + 15) / 8;

  int point = decimal.point;
  if (point < -3 || point > 16) {
    const int exponent = std::abs(point - 1);
    char* end = &text.letters[first_place + count];
    *end++ = 'e';
    *end++ = point > 0 ? '+' : '-';
    *end = static_cast<char>('0' + exponent / 100);
    end += static_cast<int>(exponent >= 100);
    *end++ = static_cast<char>('0' + exponent / 10 % 10);
    *end++ = static_cast<char>('0' + exponent % 10);
    const int length = static_cast<int>(end - &text.letters[first_place]);
    point = count == 1 ? length : 1;
    count = length;
  }
  const int lead = std::max(1 - point, 0);
  text.letters[first_place - lead - 1] = '-';
  const int ahead = lead + static_cast<int>(negative);
  text.start = first_place - ahead;
  text.point = ahead + point;
  text.size = ahead + std::max(count, point) + static_cast<int>(count > point);
}

[[gnu::noinline]] void spell_with_care(double value, NumberText& text) {
  char* const start = text.letters.data();
  // Flags and counts are often 0 or a power of two, and an integer is written several times faster.
  const auto whole = static_cast<std::uint32_t>(value > 0 && value < 1e9 ? value : 0);
  const bool is_whole = whole == value && !std::signbit(value);
  const char* end = is_whole ? fmt::format_to(start, FMT_COMPILE("{}"), whole)
                             : fmt::format_to(start, FMT_COMPILE("{}"), value);
  text.start = 0;
  text.point = text.size = end - start;
}

}  // namespace

[[gnu::flatten]] void spell_numbers(std::span<const double> values, NumberText* texts) {
  // Two short loops let the processor work on several numbers at a time, which one long one does
  // not.
  std::array<Decimal, 64> decimals;
  for (std::size_t first = 0; first < values.size(); first += decimals.size()) {
    const std::size_t count = std::min(decimals.size(), values.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      decimals[i] = find_shortest(std::bit_cast<std::uint64_t>(values[first + i]));
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double value = values[first + i];
      if (decimals[i].digits == 0) {
        spell_with_care(value, texts[first + i]);
      } else {
        spell_decimal(decimals[i], std::signbit(value), texts[first + i]);
      }
    }
  }
}

}  // namespace credent::io
