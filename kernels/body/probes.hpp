#pragma once

// Convolutions of one Gaussian with probes: lanes span the probes. Each kind has its `value`, and
// `add_slopes` for the derivatives. That by the covariance is half the Hessian by the mean.

#include "kernels/args/probes.hpp"
#include "kernels/body/conditional.hpp"
#include "kernels/body/pairs.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Gaussian `k` and the probes from `item` on.
template <class V, class S>
struct ProbePair {
  using T = typename V::Scalar;
  S shape;
  const Gaussians<T>& gaussians;
  int k;
  const ProbeFields<T>& probes;
  std::int64_t item;

  CREDENT_FN T own(int field) const {
    return gaussians.fields[field * padded(gaussians.count) + k];
  }
  CREDENT_FN T mean(int i) const { return own(1 + i); }
  CREDENT_FN int matrix_field(int i, int j) const {
    return 1 + shape.dimension() + (j <= i ? triangle(i) + j : triangle(j) + i);
  }
  CREDENT_FN T covariance(int i, int j) const { return own(matrix_field(i, j)); }
  CREDENT_FN const T* set() const { return probes.fields + probes.sets[k] * probes.set_stride; }
  CREDENT_FN V probe(int field) const {
    return V::load(set() + field * padded(probes.count) + item);
  }
};

template <class V, class S>
struct BellResponse {
  using T = typename V::Scalar;
  PairFactor<V, S> factor;
  V value;

  CREDENT_FN explicit BellResponse(const ProbePair<V, S>& pair)
      : factor(pair.shape, pair.gaussians, pair.k,
               {pair.set(), pair.probes.count, pair.shape.dimension(), false}, pair.item, T(0),
               T(1)),
        value(factor.overlap(pair.shape, pair.probe(0))) {}

  CREDENT_FN void add_slopes(const ProbePair<V, S>& pair, const V& share, typename V::Part* sums) {
    const V weight = share * value;
    factor.invert(pair.shape);
    V u[S::capacity];
    for (int i = 0; i < pair.shape.dimension(); ++i) {
      u[i] = factor.solution(pair.shape, i);
      add_products(sums[1 + i], -weight, u[i]);
      for (int j = 0; j <= i; ++j) {
        add_products(sums[pair.matrix_field(i, j)], weight * T(0.5),
                     fma(u[i], u[j], -factor.precision(pair.shape, i, j)));
      }
    }
  }
};

template <class V, class S>
struct BoxResponse {
  using T = typename V::Scalar;
  /// The two derivatives of each axis's mass, divided by that mass.
  V slope[S::capacity];
  V curvature[S::capacity];
  V value = T(1);

  CREDENT_FN explicit BoxResponse(const ProbePair<V, S>& pair) {
    for (int i = 0; i < pair.shape.dimension(); ++i) {
      const V lower = pair.probe(i) - pair.mean(i);
      const V upper = pair.probe(pair.shape.dimension() + i) - pair.mean(i);
      const T variance = pair.covariance(i, i);
      V mass = if_less(T(0), lower, T(0), if_less(T(0), upper, T(1), V(T(0))));
      slope[i] = curvature[i] = T(0);
      if (variance > 0) {
        const V scale = sqrt(V(Format<T>::log2e / 2 / variance));
        const Edge from(lower, scale);
        const Edge to(upper, scale);
        // The floor cancels in the derivatives, which stay right where the mass rounds to zero.
        mass = max(to.below - from.below, T(1e-30));
        const V inverse = T(1) / mass;
        slope[i] = (from.density - to.density) * inverse;
        curvature[i] = (from.bend - to.bend) * inverse;
      }
      value = value * mass;
    }
  }

  CREDENT_FN void add_slopes(const ProbePair<V, S>& pair, const V& share, typename V::Part* sums) {
    const V weight = share * value;
    for (int i = 0; i < pair.shape.dimension(); ++i) {
      add_products(sums[1 + i], weight, slope[i]);
      for (int j = 0; j <= i; ++j) {
        add_products(sums[pair.matrix_field(i, j)], weight * T(0.5),
                     j == i ? curvature[i] : slope[i] * slope[j]);
      }
    }
  }

 private:
  /// Of the density in proportion to 2^(−w²), at w = `scale` · `offset`.
  struct Edge {
    V below;
    V density;
    /// The density's derivative by its mean.
    V bend;

    CREDENT_FN Edge(const V& offset, const V& scale) {
      const V size = -max(-max(offset, -offset) * scale, T(-22));
      const V height = exp2(-size * size);
      const V tail = scaled_tail(size) * height;
      below = if_less(offset, T(0), tail, T(1) - tail);
      density = height * scale * T(0.46971863934982566);
      bend = density * scale * if_less(offset, T(0), -size, size) * (2 * Format<T>::ln2);
    }
  };
};

/// The factors are jointly Gaussian, so Isserlis' theorem gives the mean of their product.
template <class V, class S>
struct PolynomialResponse {
  using T = typename V::Scalar;
  static constexpr int all = (1 << probe_factors) - 1;
  V means[probe_factors];
  /// Of factors s > t, at triangle(s − 1) + t.
  V covariances[triangle(probe_factors - 1)];
  V value;

  CREDENT_FN static V direction(const ProbePair<V, S>& pair, int s, int i) {
    return pair.probe(s * (1 + pair.shape.dimension()) + 1 + i);
  }

  CREDENT_FN explicit PolynomialResponse(const ProbePair<V, S>& pair) {
    for (V& covariance : covariances) covariance = T(0);
    CREDENT_UNROLL_ON_GPU
    for (int s = 0; s < probe_factors; ++s) {
      means[s] = direction(pair, s, -1);
      for (int i = 0; i < pair.shape.dimension(); ++i) {
        means[s] = fma(direction(pair, s, i), pair.mean(i), means[s]);
        V spread = T(0);
        for (int j = 0; j < pair.shape.dimension(); ++j) {
          spread = fma(direction(pair, s, j), pair.covariance(i, j), spread);
        }
        CREDENT_UNROLL_ON_GPU
        for (int t = 0; t < s; ++t) {
          V& covariance = covariances[triangle(s - 1) + t];
          covariance = fma(direction(pair, t, i), spread, covariance);
        }
      }
    }
    value = moment<all>();
  }

  /// Of the factors whose bits are set: the last of them stands alone, or is paired with `Other`
  /// or an earlier one.
  template <int Set, int Last = probe_factors - 1, int Other = Last - 1>
  CREDENT_FN V moment() const {
    if constexpr (Set == 0) {
      return T(1);
    } else if constexpr ((Set >> Last & 1) == 0) {
      return moment<Set, Last - 1>();
    } else if constexpr (Other < 0) {
      return means[Last] * moment<Set ^ (1 << Last)>();
    } else if constexpr ((Set >> Other & 1) == 0) {
      return moment<Set, Last, Other - 1>();
    } else {
      return fma(covariances[triangle(Last - 1) + Other],
                 moment<Set ^ (1 << Last) ^ (1 << Other)>(), moment<Set, Last, Other - 1>());
    }
  }

  /// Adds the terms in which factor `First` is differentiated with `Second`, or alone if they are
  /// the same, and goes on to the next such pair.
  template <int First = 0, int Second = 0>
  CREDENT_FN void add_slopes(const ProbePair<V, S>& pair, const V& share, typename V::Part* sums) {
    const V weight = share * moment<all & ~(1 << First | 1 << Second)>();
    for (int i = 0; i < pair.shape.dimension(); ++i) {
      const V a = direction(pair, First, i);
      if constexpr (First == Second) {
        add_products(sums[1 + i], weight, a);
      } else {
        for (int j = 0; j <= i; ++j) {
          add_products(sums[pair.matrix_field(i, j)], weight * T(0.5),
                       fma(a, direction(pair, Second, j),
                           direction(pair, First, j) * direction(pair, Second, i)));
        }
      }
    }
    if constexpr (Second < First) {
      add_slopes<First, Second + 1>(pair, share, sums);
    } else if constexpr (First + 1 < probe_factors) {
      add_slopes<First + 1, 0>(pair, share, sums);
    }
  }
};

template <class T>
struct Body<ProbeResponses<T>> {
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const ProbeResponses<T>& args) {
    return {args.groups, padded(args.probes.count), args.gaussians.dimension, false,
            4 * (args.gaussians.count / args.groups)};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const ProbeResponses<T>& args, S shape, int group,
                               std::int64_t item) {
    V sum = T(0);
    for (int k = args.starts[group]; k < args.starts[group + 1]; ++k) {
      const ProbePair<V, S> pair{shape, args.gaussians, k, args.probes, item};
      const V value = args.probes.kind == ProbeKind::bell  ? BellResponse<V, S>(pair).value
                      : args.probes.kind == ProbeKind::box ? BoxResponse<V, S>(pair).value
                                                           : PolynomialResponse<V, S>(pair).value;
      sum = fma(value, pair.own(0), sum);
    }
    sum.store(args.out + group * padded(args.probes.count) + item);
  }
};

template <class T>
struct Body<ProbeSlopes<T>> {
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const ProbeSlopes<T>& args) {
    return {args.gaussians.count, padded(args.probes.count), args.gaussians.dimension, false, 8};
  }

  template <class S>
  CREDENT_FN static int width(S shape) {
    return shape.fields();
  }

  template <class V, class S>
  CREDENT_FN static void add(const ProbeSlopes<T>& args, S shape, int k, std::int64_t item,
                             typename V::Part* sums) {
    const ProbePair<V, S> pair{shape, args.gaussians, k, args.probes, item};
    const V share = V::load(args.shares + args.probes.sets[k] * padded(args.probes.count) + item);
    switch (args.probes.kind) {
      case ProbeKind::bell:
        return add_response<BellResponse<V, S>>(pair, share, sums);
      case ProbeKind::box:
        return add_response<BoxResponse<V, S>>(pair, share, sums);
      case ProbeKind::polynomial:
        return add_response<PolynomialResponse<V, S>>(pair, share, sums);
    }
  }

  template <class Response, class V, class S>
  CREDENT_FN static void add_response(const ProbePair<V, S>& pair, const V& share,
                                      typename V::Part* sums) {
    Response response(pair);
    add_products(sums[0], share, response.value);
    response.add_slopes(pair, share, sums);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
