#pragma once

// The LCD gap between point masses, in closed form.

#include "kernels/args/density.hpp"
#include "kernels/body/terms.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// 1 − E₂(x) = x (1 − γ − ln x) + Σₘ₌₂ (−x)ᵐ / ((m − 1) m!), summed up to m = `Last`.
template <int Last, class V>
CREDENT_FN V near_point_gap(const V& x) {
  using T = typename V::Scalar;
  // Horner's rule on the ratios of neighbouring coefficients.
  V tail = T(1);
  CREDENT_UNROLL_ON_GPU
  for (int m = Last; m > 2; --m) tail = fma(tail * x, T(2 - m) / T((m - 1) * m), T(1));
  const V log_part = fma(log2(max(x, T(1e-37))), -Format<T>::ln2, T(0.42278433509846714));
  return x * fma(tail * x, T(0.5), log_part);
}

/// 1 − E₂(x) for x ≥ 3, by the continued fraction E₂ = e⁻ˣ / (x + 2 − 1·2 / (x + 4 − 2·3 / ...)).
template <class V>
CREDENT_FN V far_point_gap(const V& x) {
  using T = typename V::Scalar;
  constexpr int depth = Format<T>::single ? 8 : 30;
  V denominator = x + T(2 * depth + 2);
  for (int n = depth; n > 0; --n) denominator = x + T(2 * n) - T(n * (n + 1)) / denominator;
  return T(1) - exp2(x * -Format<T>::log2e) / denominator;
}

template <class T>
struct Body<PointGaps<T>> {
  static constexpr Pattern pattern = Pattern::sum;
  static constexpr int parts = 4;

  CREDENT_FN static Extent extent(const PointGaps<T>& args) {
    return {args.centre_count, args.rows.count, args.rows.dimension, true, 4};
  }

  template <class S>
  CREDENT_FN static constexpr int width(S) {
    return 1;
  }

  template <class V, class S>
  CREDENT_FN static void add(const PointGaps<T>& args, S shape, int centre, std::int64_t item,
                             typename V::Part* sums) {
    V x = T(0);
    for (int j = 0; j < shape.dimension(); ++j) {
      const V offset = V::load(args.rows.values + j * args.rows.count + item) -
                       args.centres.values[j * args.centres.count + centre];
      x = fma(offset, offset, x);
    }
    const V gap = args.reach < T(0.05)
                      ? near_point_gap<8>(x)
                      : if_less(x, T(3), near_point_gap<27>(x), far_point_gap(max(x, T(3))));
    add_products(sums[0], gap, V::load(args.rows.weights + item));
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
