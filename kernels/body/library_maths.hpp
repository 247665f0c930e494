#pragma once

// The other functions of models over float32 lanes: SLEEF's on the CPU, and CUDA's on a GPU. Their
// last bits differ between the two. Without SLEEF's header, as when cross-compiling, the C library
// does one lane at a time.

#include "kernels/body/lane_maths.hpp"

#if !defined(CREDENT_VECTOR_BYTES)
#define CREDENT_ON_PART(name, error, ...) result.part[p] = ::name##f(__VA_ARGS__)
#define CREDENT_PART_OF(lanes) lanes.part[p]
#elif __has_include(<sleef.h>)
#include <sleef.h>
#if CREDENT_VECTOR_BYTES == 64
#define CREDENT_SLEEF(name, error) Sleef_##name##f16_##error##avx512f
#elif CREDENT_VECTOR_BYTES == 32
#define CREDENT_SLEEF(name, error) Sleef_##name##f8_##error##avx2
#elif defined(__aarch64__)
#define CREDENT_SLEEF(name, error) Sleef_##name##f4_##error##advsimd
#else
#define CREDENT_SLEEF(name, error) Sleef_##name##f4_##error##sse2
#endif
#define CREDENT_ON_PART(name, error, ...) result.part[p] = CREDENT_SLEEF(name, error)(__VA_ARGS__)
#define CREDENT_PART_OF(lanes) lanes.part[p]
#else
#define CREDENT_ON_PART(name, error, ...) \
  for (int i = 0; i < Floats<1>::size; ++i) result.part[p][i] = __builtin_##name##f(__VA_ARGS__)
#define CREDENT_PART_OF(lanes) lanes.part[p][i]
#endif

namespace credent::kernels::CREDENT_TARGET {

// `error` is SLEEF's name for its bound, in tenths of a unit in the last place.
#define CREDENT_FUNCTION(name, error, parameters, ...)                     \
  template <int P>                                                         \
  CREDENT_FN Floats<P> name parameters {                                   \
    Floats<P> result{};                                                    \
    CREDENT_UNROLL                                                         \
    for (int p = 0; p < P; ++p) CREDENT_ON_PART(name, error, __VA_ARGS__); \
    return result;                                                         \
  }
#define CREDENT_OF_ONE(name, error) \
  CREDENT_FUNCTION(name, error, (const Floats<P>& a), CREDENT_PART_OF(a))
#define CREDENT_OF_TWO(name, error)                                                           \
  CREDENT_FUNCTION(name, error, (const Floats<P>& a, const Floats<P>& b), CREDENT_PART_OF(a), \
                   CREDENT_PART_OF(b))

CREDENT_OF_ONE(asin, u35)
CREDENT_OF_ONE(acos, u35)
CREDENT_OF_ONE(atan, u35)
CREDENT_OF_ONE(sinh, u35)
CREDENT_OF_ONE(cosh, u35)
CREDENT_OF_ONE(tanh, u35)
CREDENT_OF_ONE(erf, u10)
CREDENT_OF_TWO(atan2, u35)
CREDENT_OF_TWO(pow, u10)

#undef CREDENT_OF_TWO
#undef CREDENT_OF_ONE
#undef CREDENT_FUNCTION
#undef CREDENT_PART_OF
#undef CREDENT_ON_PART
#undef CREDENT_SLEEF

}  // namespace credent::kernels::CREDENT_TARGET
