// Compiled once for each instruction set: keep the standard library's functions and Eigen out.

#include "host/filter/vectors/vector_steps.hpp"

#include <sleef.h>

#include "host/filter/vectors/row_algebra.hpp"
#include "kernels/body/random.hpp"

// `error` is SLEEF's name for its bound, in tenths of a unit in the last place.
#if CREDENT_VECTOR_BYTES == 64
#define CREDENT_SLEEF(name, error) Sleef_##name##d8_##error##avx512f
#elif CREDENT_VECTOR_BYTES == 32
#define CREDENT_SLEEF(name, error) Sleef_##name##d4_##error##avx2
#elif defined(__aarch64__)
#define CREDENT_SLEEF(name, error) Sleef_##name##d2_##error##advsimd
#else
#define CREDENT_SLEEF(name, error) Sleef_##name##d2_##error##sse2
#endif

namespace credent::kernels::CREDENT_TARGET {
namespace stepping {
namespace {

const vectors::Instruction* interpret(const vectors::Instruction* next,
                                      const vectors::Instruction* end, int width,
                                      double* registers) {
  for (; next < end; ++next) {
    double* result = registers + next->result * width;
    const double* first = registers + next->a * width;
    const double* second = registers + next->b * width;
    const double* third = registers + next->c * width;
#define CREDENT_CASE(name, expression)               \
  case Op::name:                                     \
    for (int i = 0; i < width; i += lanes) {         \
      [[maybe_unused]] const R a = load(first + i);  \
      [[maybe_unused]] const R b = load(second + i); \
      [[maybe_unused]] const R c = load(third + i);  \
      store((expression), result + i);               \
    }                                                \
    break
    switch (next->op) {
      CREDENT_CASE(negate, -a);
      CREDENT_CASE(abs, native::max(-a, a));
      CREDENT_CASE(sqrt, native::sqrt(a));
      CREDENT_CASE(exp, CREDENT_SLEEF(exp, u10)(a));
      CREDENT_CASE(log, CREDENT_SLEEF(log, u35)(a));
      CREDENT_CASE(sin, CREDENT_SLEEF(sin, u35)(a));
      CREDENT_CASE(cos, CREDENT_SLEEF(cos, u35)(a));
      CREDENT_CASE(tan, CREDENT_SLEEF(tan, u35)(a));
      CREDENT_CASE(atan, CREDENT_SLEEF(atan, u35)(a));
      CREDENT_CASE(tanh, CREDENT_SLEEF(tanh, u35)(a));
      CREDENT_CASE(atan2, CREDENT_SLEEF(atan2, u35)(a, b));
      CREDENT_CASE(add, a + b);
      CREDENT_CASE(subtract, a - b);
      CREDENT_CASE(multiply, a * b);
      CREDENT_CASE(divide, a / b);
      CREDENT_CASE(min, a < b ? a : b);
      CREDENT_CASE(max, a > b ? a : b);
      CREDENT_CASE(less, a < b ? all(1) : R{});
      CREDENT_CASE(select, native::max(-a, a) > R{} ? b : c);
      CREDENT_CASE(multiply_add, native::fma(a, b, c));
      CREDENT_CASE(multiply_subtract, native::fma(a, b, -c));
      CREDENT_CASE(subtract_product, native::fma(-a, b, c));
      default:
        return next;
    }
#undef CREDENT_CASE
  }
  return end;
}

void normals(std::uint64_t seed, std::uint64_t first, int count, double* out) {
  // Each draw gives two numbers, which lie this far apart in every instruction set.
  constexpr int apart = vectors::normal_block / 2;
  using V = Lanes<double, 2>;
  for (int block = 0; block < count; block += vectors::normal_block) {
    for (int i = 0; i < apart; i += V::size) {
      V a;
      V b;
      Draws<V>(seed, (first + block) / 2 + i).normals(0, a, b);
      a.store(out + block + i);
      b.store(out + block + apart + i);
    }
  }
}

}  // namespace
}  // namespace stepping

extern const vectors::Steps filter_steps{
    stepping::multiply, stepping::widen, stepping::condition, stepping::posterior,
    stepping::correct,  stepping::gain,  stepping::interpret, stepping::normals};

}  // namespace credent::kernels::CREDENT_TARGET
