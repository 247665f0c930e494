#pragma once

// Products, sums, linear maps and conditions of Gaussian components, in square-root form.

#include "kernels/args/algebra.hpp"
#include "kernels/body/components.hpp"
#include "kernels/body/gates.hpp"
#include "kernels/body/log_weights.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// The two components that each lane's result comes from.
template <class V, class T>
CREDENT_FN void find_pairs(const MixturePairs<T>& pairs, std::int64_t item, int* left, int* right) {
  const auto results = Picks<V>::from(item, pairs.out.components);
  const Picks<V> owners = owners_of(pairs.out, results);
  int right_end = 0;
  int columns = 0;
  for (int lane = 0; lane < V::size; ++lane) {
    const int owner = owners[lane];
    if (lane == 0 || owner != owners[lane - 1]) {
      const int* own = pairs.right.offsets + (pairs.right.mixtures > 1 ? owner : 0);
      const int position = results[lane] - pairs.out.offsets[owner];
      right_end = own[1];
      columns = own[1] - own[0];
      left[lane] = pairs.left.offsets[pairs.left.mixtures > 1 ? owner : 0] + position / columns;
      right[lane] = own[0] + position % columns;
    } else {
      const int next = right[lane - 1] + results[lane] - results[lane - 1];
      left[lane] = left[lane - 1] + (next == right_end ? 1 : 0);
      right[lane] = next - (next == right_end ? columns : 0);
    }
  }
}

/// Stores what `Combine::combine` makes of each pair's left component, given its right one.
template <class Args, class Combine>
struct OverPairs : OverComponents {
  CREDENT_FN static Extent extent(const Args& args) {
    return over(args.pairs.out.components, args.pairs.out.dimension, 16);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Args& args, S shape, int, std::int64_t item) {
    if (item >= args.pairs.out.components) return;
    int left[V::size];
    int right[V::size];
    find_pairs<V>(args.pairs, item, left, right);
    Component<V, S> result;
    Component<V, S> other;
    result.load(shape, args.pairs.left, Picks<V>([&](int lane) { return left[lane]; }));
    other.load(shape, args.pairs.right, Picks<V>([&](int lane) { return right[lane]; }));
    result.log_weight = result.log_weight + other.log_weight;
    Combine::combine(shape, result, other);
    result.store(shape, args.pairs.out, item);
  }
};

template <class T>
struct Body<MixtureProduct<T>> : OverPairs<MixtureProduct<T>, Body<MixtureProduct<T>>> {
  /// `other` is a sequence of measurements: of each coordinate, less its regression on those
  /// before.
  template <class V, class S>
  CREDENT_FN static void combine(S shape, Component<V, S>& result, const Component<V, S>& other) {
    V inverse[S::capacity];
    for (int r = 0; r + 1 < shape.dimension(); ++r) inverse[r] = T(-1) / other.at(r, r);
    CREDENT_UNROLL_ON_GPU
    for (int r = 0; r < shape.dimension(); ++r) {
      V h[S::capacity];
      h[r] = T(1);
      V residual = other.mean[r] - result.mean[r];
      CREDENT_UNROLL_ON_GPU
      for (int k = r - 1; k >= 0; --k) {
        V sum = other.at(r, k);
        for (int m = k + 1; m < r; ++m) sum = fma(h[m], other.at(m, k), sum);
        h[k] = sum * inverse[k];
        residual = fma(h[k], other.mean[k] - result.mean[k], residual);
      }
      result.observe(shape, h, r + 1, other.at(r, r), residual);
    }
  }
};

template <class T>
struct Body<MixtureConvolution<T>> : OverPairs<MixtureConvolution<T>, Body<MixtureConvolution<T>>> {
  template <class V, class S>
  CREDENT_FN static void combine(S shape, Component<V, S>& result, const Component<V, S>& other) {
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j < shape.dimension(); ++j) {
      result.mean[j] = result.mean[j] + other.mean[j];
      V column[S::capacity];
      for (int i = j; i < shape.dimension(); ++i) column[i] = other.at(i, j);
      result.widen(shape, column, j);
    }
  }
};

template <class T>
struct Body<MixtureMap<T>> : OverComponents {
  CREDENT_FN static Extent extent(const MixtureMap<T>& args) {
    return over(args.out.components, args.out.dimension, 4 * args.in.dimension);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const MixtureMap<T>& args, S shape, int, std::int64_t item) {
    if (item >= args.out.components) return;
    const LinearModels<const T>& models = args.models;
    const auto own = Picks<V>::from(item, args.in.components);
    const Picks<V> model([&](int lane) {
      return (args.chosen == nullptr ? own[lane] : args.chosen[own[lane]]) % models.count;
    });
    Component<V, S> result;
    result.log_weight = own.of(args.in.log_weights());
    CREDENT_UNROLL_ON_GPU
    for (int r = 0; r < shape.dimension(); ++r) {
      result.mean[r] = model.of(models.means(r));
      for (int c = 0; c <= r; ++c) result.at(r, c) = model.of(models.lower(r, c));
    }
    for (int j = 0; j < models.inputs; ++j) {
      const V offset = own.of(args.in.means(j)) - model.of(models.origins(j));
      V column[S::capacity];
      CREDENT_UNROLL_ON_GPU
      for (int r = 0; r < shape.dimension(); ++r) {
        result.mean[r] = fma(model.of(models.slopes(r, j)), offset, result.mean[r]);
        column[r] = T(0);
      }
      for (int k = j; k < models.inputs; ++k) {
        const V entry = own.of(args.in.factors(k, j));
        CREDENT_UNROLL_ON_GPU
        for (int r = 0; r < shape.dimension(); ++r) {
          column[r] = fma(model.of(models.slopes(r, k)), entry, column[r]);
        }
      }
      result.widen(shape, column, 0);
    }
    CREDENT_UNROLL_ON_GPU
    for (int r = 0; r < shape.dimension(); ++r) {
      // The second floor has a square that is still a normal number.
      V square = T(0);
      for (int c = 0; c < r; ++c) square = fma(result.at(r, c), result.at(r, c), square);
      result.at(r, r) = max(max(sqrt(square) * T(0x1p-52), T(1e-150)), result.at(r, r));
    }
    result.store(shape, args.out, item);
  }
};

template <class T>
struct Body<MixtureObservation<T>> : OverComponents {
  CREDENT_FN static Extent extent(const MixtureObservation<T>& args) {
    return over(args.out.components, args.out.dimension, 4 + 4 * args.observed);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const MixtureObservation<T>& args, S shape, int, std::int64_t item) {
    if (item >= args.out.components) return;
    const LinearModels<const T>& models = args.models;
    const auto own = Picks<V>::from(item, args.out.components);
    const Picks<V> owner = owners_of(args.out, own);
    const Picks<V> model([&](int lane) { return own[lane] % models.count; });
    Component<V, S> result;
    result.load(shape, args.in, Picks<V>([&](int lane) { return own[lane] / models.count; }));
    result.log_weight = result.log_weight + model.of(models.log_weights());
    const auto excess = [&](int r) {
      return owner.of(args.values + std::int64_t{r} * args.in.mixtures) - model.of(models.means(r));
    };
    for (int r = 0; r < args.observed; ++r) {
      V residual = excess(r);
      for (int c = 0; c < r; ++c) residual = fma(model.of(models.lower(r, c)), excess(c), residual);
      V h[S::capacity];
      CREDENT_UNROLL_ON_GPU
      for (int k = 0; k < shape.dimension(); ++k) {
        h[k] = model.of(models.slopes(r, k));
        residual = fma(h[k], model.of(models.origins(k)) - result.mean[k], residual);
      }
      result.observe(shape, h, shape.dimension(), model.of(models.lower(r, r)), residual);
    }
    result.store(shape, args.out, item);
  }
};

template <class T>
struct Body<MixtureCondition<T>> : OverComponents {
  CREDENT_FN static Extent extent(const MixtureCondition<T>& args) {
    return over(args.in.components, args.in.dimension, 4);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const MixtureCondition<T>& args, S shape, int, std::int64_t item) {
    if (item >= args.in.components) return;
    const int given = args.in.dimension - args.out.dimension;
    const auto own = Picks<V>::from(item, args.in.components);
    const Picks<V> owner = owners_of(args.in, own);
    V log_weight = own.of(args.in.log_weights());
    V z[S::capacity];
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      V shift = T(0);
      for (int j = 0; j < i; ++j) shift = fma(own.of(args.in.factors(i, j)), z[j], shift);
      const V mean = own.of(args.in.means(i));
      z[i] = T(0);
      if (i < given) {
        const V deviation = own.of(args.in.factors(i, i));
        const V value = owner.of(args.values + std::int64_t{i} * args.in.mixtures);
        z[i] = (value - mean - shift) / deviation;
        log_weight = log_weight + Component<V, S>::log_normal(z[i], deviation);
        continue;
      }
      (mean + shift).store(args.out.means(i - given) + item);
      CREDENT_UNROLL_ON_GPU
      for (int j = given; j <= i; ++j) {
        own.of(args.in.factors(i, j)).store(args.out.factors(i - given, j - given) + item);
      }
    }
    log_weight.store(args.out.log_weights() + item);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
