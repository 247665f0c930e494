#pragma once

// A Gaussian times the share π of one gate. The work is done in coordinates z in which the Gaussian
// is standard normal, so its width may be anything, and so may its distance from the origin.

#include "kernels/args/algebra.hpp"
#include "kernels/body/components.hpp"
#include "kernels/body/terms.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class V, class S>
struct GatedComponent {
  using T = typename V::Scalar;

  Component<V, S> base;
  /// The record of its gate.
  V gate[S::field_capacity];

  CREDENT_FN GatedComponent(S shape, const Gated<T>& gated, const Picks<V>& own) {
    base.load(shape, gated.bases, own);
    const Picks<V> record([&](int lane) { return own[lane] % gated.gates.count * shape.stride(); });
    for (int f = 0; f < shape.fields(); ++f) gate[f] = record.of(gated.gates.records + f);
  }

  /// log₂ π at z, and in `fall` how far the gate lies below its peak there. The gate is evaluated
  /// as in the sum, to the bit, so π is 1 at any distance where it dominates.
  CREDENT_FN V log2_share(S shape, const Terms<T>& gates, const V* z, V& fall) const {
    Point<V, S> point;
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      V offset = T(0);
      for (int j = 0; j <= i; ++j) offset = fma(base.at(i, j), z[j], offset);
      point.x[i] = base.mean[i] + offset;
    }
    const V term = log2_term(shape, gate, point);
    fall = term - gate[0];
    return max(term - log2_total(shape, gates, point), Format<T>::lowest);
  }

  CREDENT_FN static V log2_total(S shape, const Terms<T>& gates, const Point<V, S>& point) {
    if constexpr (!terms_wait_in_registers || S::capacity < 3) {
      return log2_sum(shape, gates, 0, gates.count, point);
    } else {
      // A GPU thread has no registers left for terms to wait in.
      V top = Format<T>::lowest;
      V sum = T(0);
      for (int k = 0; k < gates.count; ++k) add_terms(shape, gates, k, 1, point, top, sum);
      return top + log2(max(sum, T(1)));
    }
  }

  CREDENT_FN static void make_standard(S shape, Component<V, S>& z) {
    z.log_weight = T(0);
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      z.mean[i] = T(0);
      for (int j = 0; j <= i; ++j) z.at(i, j) = T(i == j ? 1 : 0);
    }
  }

  /// Makes `z` the Gaussian times the gate, scaled to a peak of one and `widening` times as wide.
  CREDENT_FN void narrow(S shape, T widening, Component<V, S>& z) const {
    make_standard(shape, z);
    const V deviation = widening * T(0.84932180028801907);  // of 2^(−x²)
    const V log_peak = Component<V, S>::log_normal(T(0), deviation);
    CREDENT_UNROLL_ON_GPU
    for (int r = 0; r < shape.dimension(); ++r) {
      const V* row = gate + 1 + shape.dimension() + triangle(r);
      V h[S::capacity];
      V residual = T(0);
      CREDENT_UNROLL_ON_GPU
      for (int c = 0; c <= r; ++c) {
        h[c] = T(0);
        for (int k = c; k <= r; ++k) h[c] = fma(row[k], base.at(k, c), h[c]);
        residual = fma(-h[c], z.mean[c], fma(row[c], gate[1 + c] - base.mean[c], residual));
      }
      z.observe(shape, h, r + 1, deviation, residual);
      z.log_weight = z.log_weight - log_peak;
    }
  }
};

template <class T>
struct Body<GateScreen<T>> : OverComponents {
  CREDENT_FN static Extent extent(const GateScreen<T>& args) {
    return over(args.gated.bases.components, args.gated.inputs, 2 * args.gated.gates.count);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const GateScreen<T>& args, S shape, int, std::int64_t item) {
    const int count = args.gated.bases.components;
    if (item >= count) return;
    const GatedComponent<V, S> own(shape, args.gated, Picks<V>::from(item, count));
    Component<V, S> z;
    own.narrow(shape, 1, z);
    // The density of the Gaussian at the product's mean, relative to the product's own.
    V log2_ratio = T(0);
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      log2_ratio = fma(z.mean[i] * (Format<T>::log2e / -2), z.mean[i], log2_ratio);
      log2_ratio = log2_ratio + log2(z.at(i, i));
    }
    V best = Format<T>::lowest;
    for (int place = 0; place < 2; ++place) {
      V fall;
      best = max(log2_ratio + own.log2_share(shape, args.gated.gates, z.mean, fall), best);
      log2_ratio = T(0);
      for (int i = 0; i < shape.dimension(); ++i) z.mean[i] = T(0);
    }
    fma(best, Format<T>::ln2, own.base.log_weight).store(args.out + item);
  }
};

/// Weighted means that are updated point by point, which loses no digits to cancellation.
template <class V, class S>
struct RunningMoments {
  using T = typename V::Scalar;

  /// The total weight is `sum` · 2^`top`.
  V top = Format<T>::lowest;
  V sum = T(0);
  /// The mean of π.
  V share = T(0);
  /// Of z. The factor holds the covariance until `factorise`.
  Component<V, S> z;

  /// Adds a point of weight `scale` · 2^`exponent`. The first one replaces whatever `z` held.
  CREDENT_FN void add(S shape, const V* point, const V& pi, const V& exponent, const V& scale) {
    const V higher = max(exponent, top);
    const V weight = scale * exp2(exponent - higher);
    const V before = sum * exp2(top - higher);
    top = higher;
    sum = before + weight;
    const V inverse = T(1) / sum;
    const V part = weight * inverse;
    const V rest = before * inverse;
    share = fma(part, pi - share, share);
    V offset[S::capacity];
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      offset[i] = point[i] - z.mean[i];
      z.mean[i] = fma(part, offset[i], z.mean[i]);
      for (int j = 0; j <= i; ++j) z.at(i, j) = rest * fma(part * offset[i], offset[j], z.at(i, j));
    }
  }

  /// Few points may carry the weight, so no pivot falls far below that of `narrowest`.
  CREDENT_FN void factorise(S shape, const Component<V, S>& narrowest) {
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j <= i; ++j) {
        V entry = z.at(i, j);
        for (int k = 0; k < j; ++k) entry = fma(-z.at(i, k), z.at(j, k), entry);
        const V least = narrowest.at(i, i) * T(0.05);
        z.at(i, j) = j < i ? entry / z.at(j, j) : sqrt(max(entry, least * least));
      }
    }
  }
};

template <class T>
struct Body<GateMoments<T>> : OverComponents {
  static constexpr T widening = 3;
  /// The points on the Gaussian suffice if they keep this much of their effective number.
  static constexpr T even_enough = 0.8;

  CREDENT_FN static Extent extent(const GateMoments<T>& args) {
    return over(args.out.components, args.gated.inputs, 1024);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const GateMoments<T>& args, S shape, int, std::int64_t item) {
    if (item >= args.out.components) return;
    const auto results = Picks<V>::from(item, args.out.components);
    const Picks<V> chosen([&](int lane) { return args.chosen[results[lane]]; });
    const GatedComponent<V, S> own(shape, args.gated, chosen);
    RunningMoments<V, S> moments;
    Component<V, S> proposal;
    own.make_standard(shape, moments.z);
    own.make_standard(shape, proposal);
    add_points(args, shape, own, proposal, moments, [](const V&, V&, V&) {});

    const V margin = moments.sum * exp2(moments.top) - moments.share * even_enough;
    if (any_negative(margin)) {
      V log2_masses[2];
      own.narrow(shape, widening, proposal);
      log2_masses[0] = proposal.log_weight * Format<T>::log2e;
      own.narrow(shape, 1, proposal);
      log2_masses[1] = proposal.log_weight * Format<T>::log2e;
      moments.sum = if_less(margin, T(0), T(0), moments.sum);
      moments.top = if_less(margin, T(0), Format<T>::lowest, moments.top);
      // Each point is weighed against the sum of all three proposals' densities.
      const auto balance = [&](const V& fall, V& exponent, V& scale) {
        const V wide = fall * (1 / (widening * widening)) - log2_masses[0];
        const V narrow = fall - log2_masses[1];
        const V top = max(wide, max(narrow, T(0)));
        const V density = exp2(-top) + exp2(wide - top) + exp2(narrow - top);
        exponent = if_less(margin, T(0), max(exponent - top, Format<T>::lowest), moments.top);
        scale = if_less(margin, T(0), scale / density, T(0));
      };
      own.make_standard(shape, proposal);
      for (int pass = 0; pass < 3; ++pass) {
        if (pass > 0) own.narrow(shape, pass == 1 ? widening : 1, proposal);
        add_points(args, shape, own, proposal, moments, balance);
      }
    }
    moments.factorise(shape, proposal);
    store(args, shape, chosen, moments, item);
  }

 private:
  template <class V>
  CREDENT_FN static bool any_negative(const V& values) {
    alignas(16) T lanes[V::size];
    values.store(lanes);
    bool found = false;
    for (int lane = 0; lane < V::size; ++lane) found = found || lanes[lane] < 0;
    return found;
  }

  template <class V, class S, class Reweigh>
  CREDENT_FN static void add_points(const GateMoments<T>& args, S shape,
                                    const GatedComponent<V, S>& own,
                                    const Component<V, S>& proposal, RunningMoments<V, S>& moments,
                                    const Reweigh& reweigh) {
    for (int n = 0; n < args.point_count; ++n) {
      const T* point = args.points + n * (1 + shape.dimension());
      V z[S::capacity];
      CREDENT_UNROLL_ON_GPU
      for (int i = 0; i < shape.dimension(); ++i) {
        z[i] = proposal.mean[i];
        for (int j = 0; j <= i; ++j) z[i] = fma(proposal.at(i, j), point[1 + j], z[i]);
      }
      V fall;
      V exponent = own.log2_share(shape, args.gated.gates, z, fall);
      const V pi = exp2(exponent);
      V scale = point[0];
      reweigh(fall, exponent, scale);
      moments.add(shape, z, pi, exponent, scale);
    }
  }

  /// Takes the moments of z back to all dimensions of the Gaussian.
  template <class V, class S>
  CREDENT_FN static void store(const GateMoments<T>& args, S shape, const Picks<V>& chosen,
                               const RunningMoments<V, S>& moments, std::int64_t item) {
    const MixtureFields<const T>& bases = args.gated.bases;
    fma(moments.top + log2(moments.sum), Format<T>::ln2, chosen.of(bases.log_weights()))
        .store(args.out.log_weights() + item);
    // A product is far from Gaussian where π is 1 over most of it, but not over the Gaussian.
    const V square = moments.share * moments.share;
    const V cut = max(moments.share - moments.sum * exp2(moments.top), T(0));
    (cut * square * square * T(0.4)).store(args.misfits + item);

    for (int r = 0; r < bases.dimension; ++r) {
      V row[S::capacity];
      V shift = T(0);
      CREDENT_UNROLL_ON_GPU
      for (int k = 0; k < shape.dimension(); ++k) {
        row[k] = k <= r ? chosen.of(bases.factors(r, k)) : V(T(0));
        shift = fma(row[k], moments.z.mean[k], shift);
      }
      (chosen.of(bases.means(r)) + shift).store(args.out.means(r) + item);
      CREDENT_UNROLL_ON_GPU
      for (int c = 0; c < shape.dimension(); ++c) {
        V entry = T(0);
        for (int k = c; k < shape.dimension(); ++k) entry = fma(row[k], moments.z.at(k, c), entry);
        if (c <= r) entry.store(args.out.factors(r, c) + item);
      }
      CREDENT_UNROLL_ON_GPU
      for (int c = shape.dimension(); c <= r; ++c) {
        chosen.of(bases.factors(r, c)).store(args.out.factors(r, c) + item);
      }
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
