#pragma once

#include "kernels/args/limits.hpp"
#include "kernels/body/lanes.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Body<MultiplyAdds<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const MultiplyAdds<T>& args) {
    return {1, args.count, 1, true, args.steps};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const MultiplyAdds<T>& args, S, int, std::int64_t item) {
    const V rate = V::load(args.in + item);
    V sums[limit_chains];
    CREDENT_UNROLL
    for (int chain = 0; chain < limit_chains; ++chain) sums[chain] = rate + T(chain);
    for (int step = 0; step < args.steps; ++step) {
      CREDENT_UNROLL
      for (V& sum : sums) sum = fma(sum, rate, sum);
    }
    V total = T(0);
    CREDENT_UNROLL
    for (const V& sum : sums) total = total + sum;
    total.store(args.out + item);
  }
};

template <class T>
struct Body<MemoryPass<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 2;

  CREDENT_FN static Extent extent(const MemoryPass<T>& args) { return {1, args.count, 1, true, 0}; }

  template <class V, class S>
  CREDENT_FN static void apply(const MemoryPass<T>& args, S, int, std::int64_t item) {
    fma(V(T(2)), V::load(args.in + item), V::load(args.out + item)).store(args.out + item);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
