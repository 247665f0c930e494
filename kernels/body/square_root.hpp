#pragma once

// The arithmetic of square-root Kalman filters, for lanes of filters and for a single one in
// `double`.
//
// A state x = μ + L·u and outputs y = ŷ + A·u + N·e are linear in independent standard normal u and
// e, so the rows of [A N; L 0] are a factor of their joint covariance. Modified Gram-Schmidt makes
// it triangular, as stably as Householder's method (Björck and Paige, 1992) and without branches.
// The top left block is then the factor of y, and the bottom right one that of x given y.

#include <cstdint>

#include "kernels/body/qualifiers.hpp"

namespace credent::kernels::square_root {

// What lanes have as friends.
CREDENT_FN double fma(double a, double b, double c) { return a * b + c; }
CREDENT_FN double max(double a, double b) { return a > b ? a : b; }
CREDENT_FN double sqrt(double a) { return __builtin_sqrt(a); }
CREDENT_FN double if_less(double a, double b, double then, double otherwise) {
  return a < b ? then : otherwise;
}

/// Variances stay above this, which keeps factors invertible and their products normal numbers.
inline constexpr double least_variance = 1e-200;
/// Relative to an output and its spread, a noise deviation below this is lost in rounding.
inline constexpr double negligible_noise = 0x1p-48;
/// It is replaced by this, which is enough above rounding errors that a second noise-free reading
/// of the same quantity does not mistake them for information.
inline constexpr double stand_in_noise = 0x1p-40;

/// The same direction in (−π, π].
template <class V>
CREDENT_FN V wrapped(const V& angle) {
  constexpr double half_turn = 3.14159265358979323846;
  constexpr double rounder = 0x1.8p52;
  const V turns = (angle * (0.5 / half_turn) + rounder) - rounder;
  const V near = angle - turns * (2 * half_turn);
  return if_less(-half_turn, near, if_less(half_turn, near, half_turn, near), near + 2 * half_turn);
}

/// Wraps entry `i` of a vector in which bit i of `angles` marks an angle.
template <class V>
CREDENT_FN V wrapped_if(std::uint64_t angles, int i, const V& value) {
  if ((angles >> i & 1) != 0) return wrapped(value);
  return value;
}

/// The numbers of states and outputs, or with `Fixed` false their capacities.
template <int States, int Outputs, bool Fixed>
struct Sizes {
  static constexpr int most_states = States;
  static constexpr int most_outputs = Outputs;
  static constexpr bool fixed = Fixed;

  int given_states;
  int given_outputs;

  CREDENT_FN int states() const { return Fixed ? States : given_states; }
  CREDENT_FN int outputs() const { return Fixed ? Outputs : given_outputs; }
  /// Those of a transition, whose outputs are the next state.
  CREDENT_FN Sizes<States, States, Fixed> square() const { return {states(), states()}; }
};

/// Calls `action` with fixed Sizes for the usual small filters and for those in `More`, and
/// otherwise with `Any`.
template <class Any, class... More, class Action>
void with_sizes(int states, int outputs, const Action& action) {
  const auto matches = [&](auto sizes) {
    if (states != sizes.states() || outputs != sizes.outputs()) return false;
    action(sizes);
    return true;
  };
  const auto any_matches = [&](auto... sizes) { return (matches(sizes) || ...); };
  if (!any_matches(Sizes<1, 1, true>{}, Sizes<2, 1, true>{}, Sizes<2, 2, true>{},
                   Sizes<3, 1, true>{}, Sizes<3, 2, true>{}, Sizes<4, 1, true>{},
                   Sizes<4, 2, true>{}, More{}...)) {
    action(Any{states, outputs});
  }
}

/// Entry (i, j) of `matrix` · `lower`, the second being lower triangular with `size` rows.
template <class V, class Matrix, class Lower>
CREDENT_FN V times_lower(const Matrix& matrix, const Lower& lower, int size, int i, int j) {
  V sum = matrix(i, j) * lower(j, j);
  CREDENT_UNROLL_ON_GPU
  for (int k = j + 1; k < size; ++k) sum = fma(matrix(i, k), lower(k, j), sum);
  return sum;
}

/// The rows [A N; L 0]. Matrices come and go through functions of a row and a column.
template <class V, class S>
class JointFactor {
 public:
  /// `spread` is A, and `noise` the lower triangular N.
  template <class Spread, class Noise>
  CREDENT_FN JointFactor(S sizes, const Spread& spread, const Noise& noise) : sizes_(sizes) {
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < m(); ++i) {
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j < n(); ++j) at(i, j) = spread(i, j);
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j < m(); ++j) at(i, n() + j) = j <= i ? V(noise(i, j)) : V(0);
    }
  }

  /// Calls `put(i, j, value)` with the lower triangular factor of AAᵀ + NNᵀ. Nothing may follow.
  template <class Put>
  CREDENT_FN void marginalise(const Put& put) {
    triangularise(0, m(), put);
  }

  /// The variance of output `i`, before `condition`.
  CREDENT_FN V output_variance(int i) { return dot(i, i); }

  /// Readies output `i` to be observed near `value` where `present` is 1, or left out where it
  /// is 0.
  CREDENT_FN void observe(int i, const V& value, const V& present) {
    V scale = max(max(value, -value), 1e-80);
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j < n() + i; ++j) scale = max(max(at(i, j), -at(i, j)), scale);
    V& own_noise = at(i, n() + i);
    own_noise = if_less(own_noise, scale * negligible_noise, scale * stand_in_noise, own_noise);
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j < width(i); ++j) at(i, j) = if_less(0, present, at(i, j), 0);
  }

  /// Conditions the state, whose L is `factor`, on the outputs. An output is passed over if those
  /// before it leave it less variance than its entry in `least`, where that is given.
  template <class Factor>
  CREDENT_FN void condition(const Factor& factor, const V* least = nullptr) {
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < n(); ++i) {
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j < n() + m(); ++j) at(m() + i, j) = j <= i ? V(factor(i, j)) : V(0);
    }
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < m(); ++i) {
      variance_[i] = dot(i, i);
      precision_[i] = inverse(variance_[i]);
      if (least != nullptr) precision_[i] = if_less(variance_[i], least[i], 0, precision_[i]);
      project_out(i, m() + n(), precision_[i], [&](int j, const V& taken) { gain(i, j) = taken; });
    }
  }

  // The rest follows `condition`.

  /// Of output `i` given those before it. Their product is the outputs' determinant.
  CREDENT_FN const V& conditional_variance(int i) const { return variance_[i]; }

  /// Sets `shift` to the change of the state's mean that `residual` causes, and returns the
  /// residual's squared Mahalanobis length. It is overwritten, and finite even where left out.
  CREDENT_FN V correct(V* residual, V* shift) {
    V distance = 0;
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j < n(); ++j) shift[j] = 0;
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < m(); ++i) {
      const V news = residual[i];
      distance = fma(news * precision_[i], news, distance);
      CREDENT_UNROLL_ON_GPU
      for (int j = i + 1; j < m(); ++j) residual[j] = fma(-gain(i, j), news, residual[j]);
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j < n(); ++j) shift[j] = fma(gain(i, m() + j), news, shift[j]);
    }
    return distance;
  }

  /// Calls `put(i, j, value)` with the lower triangular factor of the state given the outputs.
  template <class Put>
  CREDENT_FN void posterior(const Put& put) {
    triangularise(m(), n(), put);
  }

 private:
  static constexpr int capacity = S::most_states + S::most_outputs;

  CREDENT_FN int n() const { return sizes_.states(); }
  CREDENT_FN int m() const { return sizes_.outputs(); }
  CREDENT_FN V& at(int i, int j) { return rows_[i * (n() + m()) + j]; }
  CREDENT_FN V& gain(int output, int row) { return gains_[output * (n() + m()) + row]; }
  /// Row `i` is zero from this column on.
  CREDENT_FN int width(int i) const { return n() + (i < m() ? i + 1 : m()); }

  CREDENT_FN static V inverse(const V& variance) {
    return if_less(variance, least_variance, 0, 1 / variance);
  }

  /// For i ≤ j.
  CREDENT_FN V dot(int i, int j) {
    V sum = at(i, 0) * at(j, 0);
    CREDENT_UNROLL_ON_GPU
    for (int k = 1; k < width(i); ++k) sum = fma(at(i, k), at(j, k), sum);
    return sum;
  }

  /// Takes row `i`'s direction out of the later rows before `end`, and calls `note(j, multiple)`.
  template <class Note>
  CREDENT_FN void project_out(int i, int end, const V& precision, const Note& note) {
    int j = i + 1;
    if constexpr (!S::fixed) {
      // In loops, one row alone would wait for each term of its sum.
      for (; j + 4 <= end; j += 4) project_out_of<4>(i, j, precision, note);
    }
    CREDENT_UNROLL_ON_GPU
    for (; j < end; ++j) project_out_of<1>(i, j, precision, note);
  }

  template <int Count, class Note>
  CREDENT_FN void project_out_of(int i, int first, const V& precision, const Note& note) {
    V multiples[Count];
    CREDENT_UNROLL
    for (int r = 0; r < Count; ++r) multiples[r] = at(i, 0) * at(first + r, 0);
    CREDENT_UNROLL_ON_GPU
    for (int k = 1; k < width(i); ++k) {
      CREDENT_UNROLL
      for (int r = 0; r < Count; ++r) multiples[r] = fma(at(i, k), at(first + r, k), multiples[r]);
    }
    CREDENT_UNROLL
    for (int r = 0; r < Count; ++r) multiples[r] = multiples[r] * precision;
    CREDENT_UNROLL_ON_GPU
    for (int k = 0; k < width(i); ++k) {
      const V own = at(i, k);
      CREDENT_UNROLL
      for (int r = 0; r < Count; ++r) at(first + r, k) = fma(-multiples[r], own, at(first + r, k));
    }
    CREDENT_UNROLL
    for (int r = 0; r < Count; ++r) note(first + r, multiples[r]);
  }

  template <class Put>
  CREDENT_FN void triangularise(int first, int count, const Put& put) {
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < count; ++i) {
      const V variance = dot(first + i, first + i);
      const V precision = inverse(variance);
      const V deviation = sqrt(if_less(variance, least_variance, least_variance, variance));
      put(i, i, deviation);
      project_out(first + i, first + count, precision,
                  [&](int j, const V& taken) { put(j - first, i, taken * deviation); });
    }
  }

  S sizes_;
  V rows_[capacity * capacity];
  V gains_[S::most_outputs * capacity];
  V variance_[S::most_outputs];
  V precision_[S::most_outputs];
};

}  // namespace credent::kernels::square_root
