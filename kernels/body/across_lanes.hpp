#pragma once

// Operations that move values between the lanes of a register. On a GPU a register has one lane.

#include <cstdint>

#include "kernels/body/lanes.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace native {

#if defined(CREDENT_VECTOR_BYTES)
using I32 = Native<std::int32_t>;
inline constexpr int words = CREDENT_VECTOR_BYTES / 4;

CREDENT_FN I32 lane_numbers() {
  I32 numbers{};
  CREDENT_UNROLL
  for (int i = 0; i < words; ++i) numbers[i] = i;
  return numbers;
}

/// Lane i of the result is lane from[i] of `values`.
CREDENT_FN I32 permute(I32 values, I32 from) {
#if CREDENT_VECTOR_BYTES == 64
  return I32(_mm512_maskz_permutexvar_epi32(0xffff, __m512i(from), __m512i(values)));
#elif CREDENT_VECTOR_BYTES == 32
  return I32(_mm256_permutevar8x32_epi32(__m256i(values), __m256i(from)));
#elif defined(__aarch64__)
  return I32(vqtbl1q_u8(uint8x16_t(values), uint8x16_t(from * 0x04040404 + 0x03020100)));
#else
  return I32{values[from[0]], values[from[1]], values[from[2]], values[from[3]]};
#endif
}

/// Running sums of the lanes, added to `carry`, all of whose lanes then hold the last.
CREDENT_FN Native<std::uint32_t> running_sums(Native<std::uint32_t> values,
                                              Native<std::uint32_t>& carry) {
  auto sums = I32(values);
#if CREDENT_VECTOR_BYTES == 64
  sums += I32(_mm512_maskz_alignr_epi32(0xffff, __m512i(sums), __m512i{}, 15));
  sums += I32(_mm512_maskz_alignr_epi32(0xffff, __m512i(sums), __m512i{}, 14));
  sums += I32(_mm512_maskz_alignr_epi32(0xffff, __m512i(sums), __m512i{}, 12));
  sums += I32(_mm512_maskz_alignr_epi32(0xffff, __m512i(sums), __m512i{}, 8));
#elif CREDENT_VECTOR_BYTES == 32
  sums += I32(_mm256_slli_si256(__m256i(sums), 4));
  sums += I32(_mm256_slli_si256(__m256i(sums), 8));
  sums += permute(sums, broadcast(3)) & (lane_numbers() > 3);
#else
  sums += I32{0, sums[0], sums[1], sums[2]};
  sums += I32{0, 0, sums[0], sums[1]};
#endif
  const auto result = Native<std::uint32_t>(sums) + carry;
  carry += Native<std::uint32_t>(permute(sums, broadcast(words - 1)));
  return result;
}

CREDENT_FN float largest(F32 lanes) {
  CREDENT_UNROLL
  for (int half = words / 2; half > 0; half /= 2) {
    lanes = max(lanes, F32(permute(I32(lanes), lane_numbers() ^ half)));
  }
  return lanes[0];
}
#else
CREDENT_FN std::uint32_t running_sums(std::uint32_t value, std::uint32_t& carry) {
  return carry += value;
}
CREDENT_FN float largest(float lane) { return lane; }
template <class T>
CREDENT_FN T total(T lane) {
  return lane;
}
#endif

}  // namespace native

template <class V>
CREDENT_FN typename V::Scalar first_lane(const V& lanes) {
  typename V::Scalar value;
  __builtin_memcpy(&value, &lanes.part[0], sizeof(value));
  return value;
}

/// Of float32 lanes, none of which is NaN.
template <class V>
CREDENT_FN float largest_lane(const V& lanes) {
  auto value = lanes.part[0];
  CREDENT_UNROLL
  for (int p = 1; p < V::parts; ++p) value = native::max(value, lanes.part[p]);
  return native::largest(value);
}

/// Running sums of 32-bit lanes, added to `carry`, which becomes the last of them.
template <class Bits>
CREDENT_FN Bits running_sums(const Bits& values, typename Bits::Part& carry) {
  Bits sums;
  CREDENT_UNROLL
  for (int p = 0; p < Bits::parts; ++p) {
    sums.part[p] = native::running_sums(values.part[p], carry.part[0]);
  }
  return sums;
}

}  // namespace credent::kernels::CREDENT_TARGET
