#pragma once

// The LCD gap between point masses, in closed form.

#include "kernels/args/density.hpp"
#include "kernels/body/terms.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// (−1)ᴹ / ((M − 1) M!).
template <int M>
inline constexpr double gap_coefficient = gap_coefficient<M - 1>*(2 - M) / ((M - 1) * M);
template <>
inline constexpr double gap_coefficient<2> = 0.5;

template <int First, int Last, class V>
CREDENT_FN V gap_series(const V& x) {
  constexpr auto coefficient = static_cast<typename V::Scalar>(gap_coefficient<First>);
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return fma(gap_series<First + 1, Last>(x), x, coefficient);
  }
}

/// 1 − E₂(x) = x (1 − γ − ln x) + Σₘ₌₂ (−x)ᵐ / ((m − 1) m!), with the terms that matter up to
/// `largest`, which counts as 3 at most.
template <class V, class T>
CREDENT_FN V near_point_gap(const V& x, T largest) {
  const V series = largest < T(0.05)  ? gap_series<2, 8>(x)
                   : largest < T(0.5) ? gap_series<2, 14>(x)
                                      : gap_series<2, 27>(x);
  const V log_part = fma(log2(max(x, T(1e-37))), -Format<T>::ln2, T(0.42278433509846714));
  return x * fma(series, x, log_part);
}

/// 1 − E₂(x) for x ≥ 3, by the continued fraction E₂ = e⁻ˣ / (x + 2 − 1·2 / (x + 4 − 2·3 / ...)).
template <class V>
CREDENT_FN V far_point_gap(const V& unbounded) {
  using T = typename V::Scalar;
  constexpr int depth = Format<T>::single ? 8 : 30;
  // Beyond 40 the result is 1, and the fraction's two halves might overflow.
  const V x = -max(-unbounded, T(-40));
  V above = x + T(2 * depth + 2);
  V below = T(1);
  for (int n = depth; n > 0; --n) {
    const V next = fma(x + T(2 * n), above, below * T(-n * (n + 1)));
    below = above;
    above = next;
  }
  return T(1) - exp2(x * -Format<T>::log2e) * below / above;
}

template <class V>
CREDENT_FN typename V::Scalar largest_of(const V& values) {
  typename V::Part top;
  top.part[0] = values.part[0];
  CREDENT_UNROLL
  for (int p = 1; p < V::parts; ++p) top.part[0] = native::max(top.part[0], values.part[p]);
  alignas(16) typename V::Scalar lanes[V::Part::size];
  top.store(lanes);
  auto largest = lanes[0];
  CREDENT_UNROLL
  for (int i = 1; i < V::Part::size; ++i) largest = lanes[i] > largest ? lanes[i] : largest;
  return largest;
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
    const T largest = args.reach < T(0.5) ? args.reach : largest_of(x);
    V gap = near_point_gap(x, largest);
    if (largest >= T(3)) gap = if_less(x, T(3), gap, far_point_gap(max(x, T(3))));
    add_products(sums[0], gap, V::load(args.rows.weights + item));
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
