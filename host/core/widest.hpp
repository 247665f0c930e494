#pragma once

// Host code is compiled for the baseline instruction set. This runs a loop with the widest vectors
// that the processor has. Compile its file with `credent_vectorise`.

#include <cstdlib>
#include <string_view>

namespace credent {

/// A register of float64 lanes, with the arithmetic operators.
template <int Lanes>
struct Register {
  static constexpr int lanes = Lanes;
  /// May lie at any address of a double.
  using Type [[gnu::vector_size(8 * Lanes), gnu::aligned(8), gnu::may_alias]] = double;

  static Type& at(double* address) { return *reinterpret_cast<Type*>(address); }
  static const Type& at(const double* address) { return *reinterpret_cast<const Type*>(address); }
};

#if defined(__x86_64__)
/// CREDENT_ISA narrows it, as it does the kernels.
inline int widest_lanes() {
  static const int lanes = [] {
    const char* variable = std::getenv("CREDENT_ISA");  // NOLINT(concurrency-mt-unsafe)
    const std::string_view name = variable != nullptr ? variable : "";
    if (name == "sse2" || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
      return 2;
    const bool has_avx512 = __builtin_cpu_supports("avx512f") &&
                            __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    return name == "avx2" || !has_avx512 ? 4 : 8;
  }();
  return lanes;
}

template <class Work>
[[gnu::target("avx512f,avx2,fma"), gnu::flatten]] void with_avx512(const Work& work) {
  work(Register<8>{});
}

template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const Work& work) {
  work(Register<4>{});
}
#else
inline int widest_lanes() { return 2; }
#endif

/// Calls `work` with a `Register`. All that it calls is inlined, so keep it to plain loops, and
/// pass no register by value.
template <class Work>
void with_widest(const Work& work) {
#if defined(__x86_64__)
  if (widest_lanes() == 8) return with_avx512(work);
  if (widest_lanes() == 4) return with_avx2(work);
#endif
  work(Register<2>{});
}

}  // namespace credent
