#pragma once

// The common functions of models over float32 lanes, for any argument. Beside the error that the
// rounding of the argument implies, they are within a few units in the last place, and for sine
// and cosine in that of 1.

#include "kernels/body/elementary.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <int Parts>
using Floats = Lanes<float, Parts>;

template <int P>
CREDENT_FN Floats<P> from_bits(std::uint32_t bits) {
  return bit_cast<Floats<P>>(typename Floats<P>::Bits(bits));
}

inline constexpr std::uint32_t infinity_bits = 0x7f800000;

template <int P>
CREDENT_FN Floats<P> abs(const Floats<P>& x) {
  using Bits = typename Floats<P>::Bits;
  return bit_cast<Floats<P>>(bit_cast<Bits>(x) & Bits(0x7fffffff));
}

/// Gives `b` where either is NaN.
template <int P>
CREDENT_FN Floats<P> min(const Floats<P>& a, const Floats<P>& b) {
  return if_less(a, b, a, b);
}

template <int P>
CREDENT_FN Floats<P> floor(const Floats<P>& x) {
  // From 2^23 on every number is whole, and adding that much rounds a smaller one.
  const Floats<P> rounder = if_less(x, 0.0F, Floats<P>(-0x1p23F), 0x1p23F);
  const Floats<P> nearest = if_less(abs(x), 0x1p23F, (x + rounder) - rounder, x);
  return if_less(x, nearest, nearest - 1.0F, nearest);
}

/// Subtracts the nearest multiple of 2π.
template <int P>
CREDENT_FN Floats<P> wrap(const Floats<P>& angle) {
  const Floats<P> turns = fma(angle, 0.159154943F, Format<float>::rounder) - Format<float>::rounder;
  return fma(turns, -0.00193530718F, fma(turns, -6.28125F, angle));
}

/// Results below 2^-125 become 0.
template <int P>
CREDENT_FN Floats<P> exp(const Floats<P>& x) {
  const Floats<P> root = exp2(min(Floats<P>(64.5F), max(x * (Format<float>::log2e / 2), -62.75F)));
  return if_less(x, -86.6F, Floats<P>(0.0F), if_less(x, 89.0F, root * root, x * 3e38F));
}

/// Subnormal numbers count as 0.
template <int P>
CREDENT_FN Floats<P> log(const Floats<P>& x) {
  const Floats<P> infinity = from_bits<P>(infinity_bits);
  const Floats<P> low = if_less(x, 0.0F, from_bits<P>(0x7fc00000), -infinity);
  return if_less(x, 0x1p-126F, low, if_less(x, infinity, log2(x) * Format<float>::ln2, x));
}

/// For |angle| < 2^24.
template <int P>
CREDENT_FN void sincos(const Floats<P>& angle, Floats<P>& sine, Floats<P>& cosine) {
  sincos_turns(angle * 0.159154943F, sine, cosine);
}

template <int P>
CREDENT_FN Floats<P> sin(const Floats<P>& angle) {
  Floats<P> sine;
  Floats<P> cosine;
  sincos(angle, sine, cosine);
  return sine;
}

template <int P>
CREDENT_FN Floats<P> cos(const Floats<P>& angle) {
  Floats<P> sine;
  Floats<P> cosine;
  sincos(angle, sine, cosine);
  return cosine;
}

template <int P>
CREDENT_FN Floats<P> tan(const Floats<P>& angle) {
  Floats<P> sine;
  Floats<P> cosine;
  sincos(angle, sine, cosine);
  return sine / cosine;
}

}  // namespace credent::kernels::CREDENT_TARGET
