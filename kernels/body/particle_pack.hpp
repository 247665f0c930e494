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

/// The random numbers of the pack at `item`. Different values of `draw` are independent.
template <class V>
class PackNoise {
 public:
  CREDENT_FN PackNoise(const NoiseKey& key, std::int64_t item)
      : key_(key),
        groups_(Bits(static_cast<std::uint32_t>((item >> 6 << 4) + (item & 15))) +
                Bits::generate([](int i) { return i / width * 16U + i % width; })) {}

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
  static constexpr int width = V::Part::size;

  CREDENT_FN void uniforms(std::uint32_t draw, Quarter (&quarters)[4]) const {
    Bits words[4] = {groups_, Bits(draw), Bits(static_cast<std::uint32_t>(key_.step)),
                     Bits(static_cast<std::uint32_t>(key_.step >> 32))};
    philox(words, key_.seed);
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
