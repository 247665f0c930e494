#pragma once

// Kernels that evaluate Gaussian terms at rows.

#include "kernels/args/density.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// `V::size` neighbouring rows.
template <class V, class S>
struct Point {
  V x[S::capacity];

  Point() = default;
  CREDENT_FN Point(S shape, const Rows<typename V::Scalar>& rows, std::int64_t item) {
    for (int j = 0; j < shape.dimension(); ++j) x[j] = V::load(rows.values + j * rows.count + item);
  }
};

template <class T, class S>
CREDENT_FN const T* record_of(S shape, const Terms<T>& terms, int index) {
  const T* record = terms.records + std::int64_t{index} * shape.stride();
  return static_cast<const T*>(__builtin_assume_aligned(record, 16));
}

/// Entries i and i + 1 of A (x − μ), which also go on to fill `offset` with x − μ. Two rows of the
/// factor at a time halve the loads of `offset` where it is in memory.
template <class V, class T>
CREDENT_FN void whiten_pair(const T* mean, const T* factor, const V* x, int i, V* offset, V& y,
                            V& z) {
  const T* upper = factor + triangle(i);
  const T* lower = upper + i + 1;
  const V first = x[i] - mean[i];
  const V second = x[i + 1] - mean[i + 1];
  y = first * upper[i];
  z = fma(first, lower[i], second * lower[i + 1]);
  for (int j = 0; j < i; ++j) {
    y = fma(offset[j], upper[j], y);
    z = fma(offset[j], lower[j], z);
  }
  offset[i] = first;
  offset[i + 1] = second;
}

/// The base-2 logarithm of one term. Subtracting the mean first avoids cancellation in float32.
template <class V, class S, class T>
CREDENT_FN V log2_term(S shape, const T* record, const Point<V, S>& point) {
  const int dimension = shape.dimension();
  const T* mean = record + 1;
  const T* factor = mean + dimension;
  V result = record[0];
  if constexpr (S::diagonal) {
    for (int i = 0; i < dimension; ++i) {
      const V z = (point.x[i] - mean[i]) * factor[i];
      result = fma(-z, z, result);
    }
  } else {
    V offset[S::capacity];
    const int odd = dimension % 2;
    offset[0] = point.x[0] - mean[0];
    if (odd == 1) {
      const V z = offset[0] * factor[0];
      result = fma(-z, z, result);
    }
    for (int i = odd; i < dimension; i += 2) {
      V y;
      V z;
      whiten_pair(mean, factor, point.x, i, offset, y, z);
      result = fma(-z, z, fma(-y, y, result));
    }
  }
  return result;
}

/// Adds `count` terms, at most `terms_per_rescale`, to the running total `sum` · 2^`top`.
template <class V, class S, class T>
CREDENT_FN void add_terms(S shape, const Terms<T>& terms, int first, int count,
                          const Point<V, S>& point, V& top, V& sum) {
  V waiting[terms_per_rescale];
  const V old_top = top;
  CREDENT_UNROLL_ON_GPU
  for (int k = 0; k < count; ++k) {
    waiting[k] = log2_term(shape, record_of(shape, terms, first + k), point);
    top = max(waiting[k], top);
  }
  sum = sum * exp2(old_top - top);
  CREDENT_UNROLL_ON_GPU
  for (int k = 0; k < count; ++k) sum = sum + exp2(waiting[k] - top);
}

/// The base-2 logarithm of the sum of terms `begin` to `end`.
template <class V, class S, class T>
CREDENT_FN V log2_sum(S shape, const Terms<T>& terms, int begin, int end,
                      const Point<V, S>& point) {
  V top = Format<T>::lowest;
  V sum = T(0);
  int first = begin;
  if constexpr (terms_wait_in_registers) {
    // Registers need constant counts. Those also let a GPU issue its loads early.
    for (; S::fixed && end - first >= terms_per_rescale; first += terms_per_rescale) {
      add_terms(shape, terms, first, terms_per_rescale, point, top, sum);
    }
    for (; first < end; ++first) add_terms(shape, terms, first, 1, point, top, sum);
  } else {
    for (; first < end; first += terms_per_rescale) {
      const int count = end - first < terms_per_rescale ? end - first : terms_per_rescale;
      add_terms(shape, terms, first, count, point, top, sum);
    }
  }
  return top + log2(max(sum, T(1)));
}

/// Adds `share` · (1, Δ, ΔΔᵀ) to `sums`, with Δ the offset of the rows from the record's mean.
template <class V, class S, class T>
CREDENT_FN void add_moments(S shape, const T* record, const Point<V, S>& point, const V& share,
                            typename V::Part* sums) {
  typename V::Part* second = sums + 1 + shape.dimension();
  V offset[S::capacity];
  add_parts(sums[0], share);
  for (int i = 0; i < shape.dimension(); ++i) {
    offset[i] = point.x[i] - record[1 + i];
    const V weighted = share * offset[i];
    add_parts(sums[1 + i], weighted);
    for (int j = S::first_column(i); j <= i; ++j) {
      add_products(second[S::at(i, j)], weighted, offset[j]);
    }
  }
}

template <class T>
struct Body<LogDensity<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 4;

  CREDENT_FN static Extent extent(const LogDensity<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const LogDensity<T>& args, S shape, int, std::int64_t item) {
    const Point<V, S> point(shape, args.rows, item);
    const V result = log2_sum(shape, args.terms, 0, args.terms.count, point) * Format<T>::ln2;
    result.store(args.out + item);
  }
};

template <class T>
struct Body<BestTerm<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 4;

  CREDENT_FN static Extent extent(const BestTerm<T>& args) {
    return {1, args.rows.count, args.rows.dimension, args.terms.diagonal, args.terms.count};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const BestTerm<T>& args, S shape, int, std::int64_t item) {
    const Point<V, S> point(shape, args.rows, item);
    V top = Format<T>::lowest;
    V index = T(0);
    for (int k = 0; k < args.terms.count; ++k) {
      const V term = log2_term(shape, record_of(shape, args.terms, k), point);
      index = if_less(top, term, T(k), index);
      top = max(term, top);
    }
    index.store(args.index + item);
    top.store(args.log2_value + item);
  }
};

template <class T>
struct Body<RowGaps<T>> {
  static constexpr Pattern pattern = Pattern::sum;
  static constexpr int parts = 4;

  CREDENT_FN static Extent extent(const RowGaps<T>& args) {
    return {args.terms.count, args.rows.count, args.rows.dimension, args.terms.diagonal, 1};
  }

  template <class S>
  CREDENT_FN static constexpr int width(S) {
    return 1;
  }

  template <class V, class S>
  CREDENT_FN static void add(const RowGaps<T>& args, S shape, int term, std::int64_t item,
                             typename V::Part* sums) {
    const Point<V, S> point(shape, args.rows, item);
    const V gap = one_minus_exp2(log2_term(shape, record_of(shape, args.terms, term), point));
    add_products(sums[0], gap, V::load(args.rows.weights + item));
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
