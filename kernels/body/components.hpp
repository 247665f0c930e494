#pragma once

// One Gaussian per lane: fetching it from a batch, and the two rotations that change its factor.

#include "kernels/args/mixtures.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

inline constexpr double half_log_two_pi = 0.91893853320467274;

/// An array index for each lane of one register.
template <class V>
class Picks {
 public:
  using T = typename V::Scalar;
  static_assert(V::parts == 1);

  /// Calls `index_of` for each lane in turn.
  template <class F>
  CREDENT_FN explicit Picks(F index_of) {
    for (int lane = 0; lane < V::size; ++lane) {
      index_[lane] = index_of(lane);
      same_ = same_ && index_[lane] == index_[0];
      adjacent_ = adjacent_ && index_[lane] == index_[0] + lane;
    }
  }

  /// The items from `first` on; lanes past `count` repeat the last one.
  CREDENT_FN static Picks from(std::int64_t first, int count) {
    return Picks([&](int lane) {
      return first + lane < count ? static_cast<int>(first) + lane : count - 1;
    });
  }

  CREDENT_FN int operator[](int lane) const { return index_[lane]; }

  CREDENT_FN V of(const T* values) const {
    V result = values[index_[0]];
    if constexpr (V::size > 1) {
      if (adjacent_) {
        __builtin_memcpy(&result.part[0], values + index_[0], sizeof(V));
      } else if (!same_) {
        CREDENT_UNROLL
        for (int lane = 1; lane < V::size; ++lane) result.part[0][lane] = values[index_[lane]];
      }
    }
    return result;
  }

 private:
  int index_[V::size];
  bool same_ = true;
  bool adjacent_ = true;
};

/// The mixture that holds each of the ascending `components`.
template <class V, class Value>
CREDENT_FN Picks<V> owners_of(const MixtureFields<Value>& batch, const Picks<V>& components) {
  int owner = 0;
  for (int left = batch.mixtures; left > 1; left -= left / 2) {
    owner += batch.offsets[owner + left / 2] <= components[0] ? left / 2 : 0;
  }
  return Picks<V>([&](int lane) {
    while (batch.offsets[owner + 1] <= components[lane]) ++owner;
    return owner;
  });
}

template <class V, class S>
struct Component {
  using T = typename V::Scalar;

  V log_weight;
  V mean[S::capacity];
  V factor[triangle(S::capacity)];

  /// The marginal of the leading dimensions that `shape` has.
  CREDENT_FN void load(S shape, const MixtureFields<const T>& batch, const Picks<V>& picks) {
    log_weight = picks.of(batch.log_weights());
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      mean[i] = picks.of(batch.means(i));
      for (int j = 0; j <= i; ++j) at(i, j) = picks.of(batch.factors(i, j));
    }
  }

  CREDENT_FN void store(S shape, const MixtureFields<T>& batch, std::int64_t item) const {
    log_weight.store(batch.log_weights() + item);
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < shape.dimension(); ++i) {
      mean[i].store(batch.means(i) + item);
      for (int j = 0; j <= i; ++j) at(i, j).store(batch.factors(i, j) + item);
    }
  }

  CREDENT_FN V& at(int i, int j) { return factor[triangle(i) + j]; }
  CREDENT_FN const V& at(int i, int j) const { return factor[triangle(i) + j]; }

  /// Multiplies by the likelihood of measuring h · x, with noise of this positive `deviation`, at
  /// `residual` above its mean. Only the first `used` entries of `h` are read. The rotations scale
  /// each diagonal entry by a positive ratio, so the covariance stays positive definite.
  CREDENT_FN void observe(S shape, const V* h, int used, V deviation, const V& residual) {
    V gain[S::capacity];
    for (int i = 0; i < shape.dimension(); ++i) gain[i] = T(0);
    V variance = deviation * deviation;
    V inverse = T(0);
    CREDENT_UNROLL_ON_GPU
    for (int j = used - 1; j >= 0; --j) {
      V spread = h[j] * at(j, j);
      for (int k = j + 1; k < used; ++k) spread = fma(h[k], at(k, j), spread);
      variance = fma(spread, spread, variance);
      const V wider = sqrt(variance);
      inverse = T(1) / wider;
      const V cosine = deviation * inverse;
      const V sine = spread * inverse;
      deviation = wider;
      for (int i = j; i < shape.dimension(); ++i) rotate(cosine, sine, gain[i], at(i, j));
    }
    const V z = residual * inverse;
    for (int i = 0; i < shape.dimension(); ++i) mean[i] = fma(gain[i], z, mean[i]);
    log_weight = log_weight + log_normal(z, deviation);
  }

  /// Adds `column` · `column`ᵀ to the covariance, which may be singular. Entries before `first`
  /// count as zero, and the others are overwritten.
  CREDENT_FN void widen(S shape, V* column, int first) {
    CREDENT_UNROLL_ON_GPU
    for (int j = first; j < shape.dimension(); ++j) {
      const V length = sqrt(fma(column[j], column[j], at(j, j) * at(j, j)));
      const V inverse = T(1) / length;
      const V cosine = if_less(T(0), length, at(j, j) * inverse, T(1));
      const V sine = if_less(T(0), length, column[j] * inverse, T(0));
      at(j, j) = length;
      for (int i = j + 1; i < shape.dimension(); ++i) rotate(cosine, sine, at(i, j), column[i]);
    }
  }

  /// The logarithm of a normal density, `z` deviations from its mean.
  CREDENT_FN static V log_normal(const V& z, const V& deviation) {
    return fma(z * T(-0.5), z, fma(log2(deviation), -Format<T>::ln2, T(-half_log_two_pi)));
  }

 private:
  CREDENT_FN static void rotate(const V& cosine, const V& sine, V& kept, V& cleared) {
    const V before = kept;
    kept = fma(cosine, before, sine * cleared);
    cleared = fma(cosine, cleared, -(sine * before));
  }
};

/// A map over `count` items, one register at a time.
struct OverComponents {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent over(int count, int dimension, int effort) {
    return {1, padded(count), dimension, false, effort};
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
