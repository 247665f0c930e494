#pragma once

// Registers of doubles, and columns that do not fill their last one.

#include <type_traits>

#include "kernels/cpu/native.hpp"

namespace credent::kernels::CREDENT_TARGET::stepping {

using R = Native<double>;
inline constexpr int lanes = CREDENT_VECTOR_BYTES / 8;

CREDENT_FN int registers_for(int count) { return (count + lanes - 1) / lanes; }
CREDENT_FN R all(double value) { return native::broadcast(value); }

CREDENT_FN R load(const double* source) {
  R value;
  __builtin_memcpy(&value, source, sizeof(value));
  return value;
}
CREDENT_FN void store(R value, double* target) { __builtin_memcpy(target, &value, sizeof(value)); }

/// `first`, `first` + 1, ...
CREDENT_FN R counting_from(int first) {
  R numbers{};
  CREDENT_UNROLL
  for (int i = 0; i < lanes; ++i) numbers[i] = i;
  return numbers + all(first);
}

/// The first `count` lanes, one at least. The others load as zero.
class Leading {
 public:
#if CREDENT_VECTOR_BYTES == 64
  CREDENT_FN explicit Leading(int count) : mask_(count >= lanes ? 0xff : (1 << count) - 1) {}
  CREDENT_FN R load(const double* source) const { return _mm512_maskz_loadu_pd(mask_, source); }
  CREDENT_FN void store(R value, double* to) const { _mm512_mask_storeu_pd(to, mask_, value); }

 private:
  __mmask8 mask_;
#elif CREDENT_VECTOR_BYTES == 32
  CREDENT_FN explicit Leading(int count) : mask_(__m256i(counting_from(0) < all(count))) {}
  CREDENT_FN R load(const double* source) const { return _mm256_maskload_pd(source, mask_); }
  CREDENT_FN void store(R value, double* to) const { _mm256_maskstore_pd(to, mask_, value); }

 private:
  __m256i mask_;
#else
  CREDENT_FN explicit Leading(int count) : whole_(count >= lanes) {}
  CREDENT_FN R load(const double* from) const {
    return whole_ ? stepping::load(from) : R{*from, 0};
  }
  CREDENT_FN void store(R value, double* to) const {
    whole_ ? stepping::store(value, to) : void(*to = value[0]);
  }

 private:
  bool whole_;
#endif
};

/// Into whole registers.
CREDENT_FN void copy_padded(const double* source, int count, double* target) {
  int i = 0;
  for (; i + lanes < count; i += lanes) store(load(source + i), target + i);
  store(Leading(count - i).load(source + i), target + i);
}

/// Out of whole registers.
CREDENT_FN void copy_trimmed(const double* source, int count, double* target) {
  int i = 0;
  for (; i + lanes < count; i += lanes) store(load(source + i), target + i);
  Leading(count - i).store(load(source + i), target + i);
}

/// Calls `action(count, first)` on groups of up to `Most` registers, three or four, that cover
/// those from `begin` to `end`, the last group first. The count is a constant.
template <int Most, class Action>
CREDENT_FN void in_groups(int begin, int end, const Action& action) {
  while (end > begin) {
    // None is left alone, to wait for its own results.
    const int left = end - begin;
    const int count = left <= Most ? left : Most - (left == Most + 1 ? 1 : 0);
    end -= count;
    if (count == 1) {
      action(std::integral_constant<int, 1>{}, end);
    } else if (count == 2) {
      action(std::integral_constant<int, 2>{}, end);
    } else if (Most == 3 || count == 3) {
      action(std::integral_constant<int, 3>{}, end);
    } else {
      action(std::integral_constant<int, Most>{}, end);
    }
  }
}

}  // namespace credent::kernels::CREDENT_TARGET::stepping
