#pragma once

// Counter-based random numbers: a draw depends on its seed and number, never on who computes it.

#include "kernels/body/elementary.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Philox4x32-10 (Salmon et al., 2011), in place. Each lane holds one 32-bit word.
template <class Bits>
CREDENT_FN void philox(Bits (&words)[4], std::uint64_t seed) {
  auto key0 = static_cast<std::uint32_t>(seed);
  auto key1 = static_cast<std::uint32_t>(seed >> 32);
  for (int round = 0; round < 10; ++round) {
    Bits high[2];
    Bits low[2];
    CREDENT_UNROLL
    for (int p = 0; p < Bits::parts; ++p) {
      native::mulhilo(words[0].part[p], 0xD2511F53, high[0].part[p], low[0].part[p]);
      native::mulhilo(words[2].part[p], 0xCD9E8D57, high[1].part[p], low[1].part[p]);
    }
    words[0] = high[1] ^ words[1] ^ Bits(key0);
    words[1] = low[1];
    words[2] = high[0] ^ words[3] ^ Bits(key1);
    words[3] = low[0];
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
}

/// A uniform number in [0, 1) from the leading bits of two words; float32 needs only the first.
template <class V>
CREDENT_FN V uniform(const typename V::Bits& leading, const typename V::Bits& trailing) {
  using T = typename V::Scalar;
  const auto one = bit_cast<typename V::Bits>(V(T(1)));
  if constexpr (Format<T>::single) {
    return bit_cast<V>(one | (leading >> 9)) - T(1);
  } else {
    return bit_cast<V>(one | (leading << 20) | (trailing >> 12)) - T(1);
  }
}

/// Turns two uniform numbers into two normal ones: the radius from the first, cosine and sine from
/// the second.
template <class V>
CREDENT_FN void box_muller(V& a, V& b) {
  using T = typename V::Scalar;
  const V radius = sqrt(log2(T(1) - a) * (-2 * Format<T>::ln2));
  sincos_turns(V(b), b, a);
  a = a * radius;
  b = b * radius;
}

/// The random numbers of `V::size` consecutive draws.
template <class V>
class Draws {
 public:
  using T = typename V::Scalar;
  using Bits = typename V::Bits;

  CREDENT_FN Draws(std::uint64_t seed, std::uint64_t first)
      : seed_(seed),
        low_(Bits::generate([=](int i) { return static_cast<std::uint32_t>(first + i); })),
        high_(
            Bits::generate([=](int i) { return static_cast<std::uint32_t>((first + i) >> 32); })) {}

  CREDENT_FN void uniforms(std::uint32_t block, V& a, V& b) const {
    Bits words[4] = {low_, high_, Bits(block), Bits(0)};
    philox(words, seed_);
    a = uniform<V>(words[0], words[1]);
    b = uniform<V>(words[2], words[3]);
  }

  CREDENT_FN void normals(std::uint32_t block, V& a, V& b) const {
    uniforms(block, a, b);
    box_muller(a, b);
  }

 private:
  std::uint64_t seed_;
  Bits low_;
  Bits high_;
};

}  // namespace credent::kernels::CREDENT_TARGET
