#pragma once

// The lanes of particles that a kernel works on together, and their random numbers.
//
// One Philox call gives four words, which go to four particles 16 apart in a block of 64. That
// holds at every register width, so all back ends give a particle the same numbers.

#include "kernels/args/particle_pass.hpp"
#include "kernels/body/random.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Part p of the pack at `item` holds the neighbours that start at particle item + 16 p. More
/// `Blocks` hide more of the generator's latency.
template <int Blocks = 1>
using Pack = Lanes<float, 4 * Blocks>;

/// The `item` of pack n, where the packs from 0 to count / V::size cover `count` particles.
template <class V>
CREDENT_FN std::int64_t pack_item(std::int64_t n) {
  constexpr unsigned width = V::Part::size;
  const std::uint64_t lane = n * width;
  return static_cast<std::int64_t>(lane / 16 * (16 * V::parts) + lane % 16);
}

/// Lane i of part p holds i + p · `step`. Unlike `generate`, this becomes a constant.
template <class V>
CREDENT_FN V counted_lanes(int step) {
  V numbers{};
  CREDENT_UNROLL
  for (int p = 0; p < V::parts; ++p) {
#if defined(CREDENT_VECTOR_BYTES)
    CREDENT_UNROLL
    for (int i = 0; i < V::Part::size; ++i) {
      numbers.part[p][i] = static_cast<typename V::Scalar>(i + p * step);
    }
#else
    numbers.part[p] = static_cast<typename V::Scalar>(p * step);
#endif
  }
  return numbers;
}

template <class V>
CREDENT_FN V load_pack(const float* item) {
  V pack;
  CREDENT_UNROLL
  for (int p = 0; p < V::parts; ++p) pack.part[p] = V::Part::load(item + 16 * p).part[0];
  return pack;
}

template <class V>
CREDENT_FN void store_pack(const V& pack, float* item) {
  CREDENT_UNROLL
  for (int p = 0; p < V::parts; ++p) {
    typename V::Part one;
    one.part[0] = pack.part[p];
    one.store(item + 16 * p);
  }
}

#if defined(CREDENT_VECTOR_BYTES)
/// `philox` with each word alone in a 64-bit lane, whose upper half may hold anything. That spares
/// every round the packing of its products, and a third of its latency.
template <class Bits>
CREDENT_FN void philox_unpacked(Bits (&words)[4], std::uint64_t seed) {
  using native::U64;
  constexpr int count = 2 * Bits::parts;
  U64 x[count][4];
  CREDENT_UNROLL
  for (int n = 0; n < count; ++n) {
    CREDENT_UNROLL
    for (int w = 0; w < 4; ++w) x[n][w] = U64(words[w].part[n / 2]) >> (n % 2 * 32);
  }
  CREDENT_UNROLL
  for (std::uint64_t round = 0; round < 10; ++round) {
    CREDENT_UNROLL
    for (int n = 0; n < count; ++n) {
      const U64 first = native::low_product(x[n][0], native::broadcast<std::uint64_t>(0xD2511F53));
      const U64 second = native::low_product(x[n][2], native::broadcast<std::uint64_t>(0xCD9E8D57));
      x[n][0] = (second >> 32) ^ (x[n][1] ^ (seed + round * 0x9E3779B9));
      x[n][1] = second;
      x[n][2] = (first >> 32) ^ (x[n][3] ^ ((seed >> 32) + round * 0xBB67AE85));
      x[n][3] = first;
    }
  }
  CREDENT_UNROLL
  for (int n = 0; n < count; n += 2) {
    CREDENT_UNROLL
    for (int w = 0; w < 4; ++w) {
      words[w].part[n / 2] = Native<std::uint32_t>((x[n][w] & 0xffffffff) | (x[n + 1][w] << 32));
    }
  }
}
#endif

/// The random numbers of the pack at `item`. Different values of `draw` are independent.
template <class V>
class PackNoise {
 public:
  CREDENT_FN PackNoise(const NoiseKey& key, std::int64_t item)
      : key_(key),
        groups_(Bits(static_cast<std::uint32_t>((item >> 6 << 4) + (item & 15))) +
                counted_lanes<Bits>(16)) {}

  /// In [0, 1), in steps of 2^-23.
  CREDENT_FN V uniform(std::uint32_t draw) const {
    Quarter quarters[4];
    uniforms(draw, quarters);
    return joined(quarters);
  }

  /// Standard normal, by Box and Muller's method.
  CREDENT_FN V normal(std::uint32_t draw) const {
    Quarter quarters[4];
    uniforms(draw, quarters);
    CREDENT_UNROLL
    for (int q = 0; q < 4; q += 2) box_muller(quarters[q], quarters[q + 1]);
    return joined(quarters);
  }

 private:
  using Quarter = Lanes<float, V::parts / 4>;
  using Bits = typename Quarter::Bits;

  CREDENT_FN void uniforms(std::uint32_t draw, Quarter (&quarters)[4]) const {
    Bits words[4] = {groups_, Bits(draw), Bits(static_cast<std::uint32_t>(key_.step)),
                     Bits(static_cast<std::uint32_t>(key_.step >> 32))};
#if defined(CREDENT_VECTOR_BYTES)
    philox_unpacked(words, key_.seed);
#else
    philox(words, key_.seed);
#endif
    CREDENT_UNROLL
    for (int q = 0; q < 4; ++q) quarters[q] = CREDENT_TARGET::uniform<Quarter>(words[q], words[q]);
  }

  CREDENT_FN static V joined(const Quarter (&quarters)[4]) {
    V pack;
    CREDENT_UNROLL
    for (int p = 0; p < V::parts; ++p) pack.part[p] = quarters[p % 4].part[p / 4];
    return pack;
  }

  NoiseKey key_;
  Bits groups_;
};

}  // namespace credent::kernels::CREDENT_TARGET
