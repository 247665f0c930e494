#pragma once

// The step of a message program that evaluates Gaussian mixtures. `Inputs` gives the lanes of a
// `parameter(position)` and of a `cell(column, offset)`.

#include "kernels/body/intent/slots.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// log₂ Σ 2^terms[k].
template <class V>
CREDENT_FN V log2_total(const Slots<V>& terms, int count, const V& top) {
  using T = typename V::Scalar;
  if (count == 1) return top;
  V sum = T(0);
  for (int k = 0; k < count; ++k) sum = sum + exp2(terms[k] - top);
  return top + log2(max(sum, T(1)));
}

template <class V, class Inputs>
CREDENT_FN V whole_term(const MessageStep& step, const Inputs& in, int record, const Slots<V>& x) {
  const int d = step.dimension;
  const int mean = record + 1;
  int factor = mean + d;
  V term = in.parameter(record);
  for (int i = 0; i < d; ++i) {
    V z = typename V::Scalar(0);
    for (int j = step.diagonal != 0 ? i : 0; j <= i; ++j) {
      z = fma(x[j] - in.parameter(mean + j), in.parameter(factor++), z);
    }
    term = fma(-z, z, term);
  }
  return term;
}

/// The term of the cells that are there, by a Cholesky factorisation in which the others' columns
/// are zero.
template <class V, class Inputs>
CREDENT_FN V partial_term(const MessageStep& step, const Inputs& in, int record,
                          const Slots<V>& x) {
  using T = typename V::Scalar;
  const int d = step.dimension;
  const int weight = record + field_count(d, step.diagonal != 0);
  const Slots<V> z = x.from(d);
  // Its diagonal holds reciprocals.
  const Slots<V> factor = z.from(d);
  V term = in.parameter(weight);
  for (int i = 0; i < d; ++i) {
    const Slots<V> row = factor.from(triangle(i));
    V offset = x[i] - in.parameter(record + 1 + i);
    V variance = in.parameter(weight + 1 + triangle(i) + i);
    for (int j = 0; j < i; ++j) {
      const Slots<V> above = factor.from(triangle(j));
      V entry = in.parameter(weight + 1 + triangle(i) + j);
      for (int k = 0; k < j; ++k) entry = fma(-row[k], above[k], entry);
      entry = entry * above[j];
      row.set(j, entry);
      variance = fma(-entry, entry, variance);
      offset = fma(-entry, z[j], offset);
    }
    const V reciprocal = V(T(1)) / sqrt(variance);
    const V own = offset * reciprocal;
    row.set(i, if_known(x[i], reciprocal, V(T(0))));
    z.set(i, if_known(x[i], own, V(T(0))));
    const V log2_density =
        fma(own * own, -Format<T>::log2e / 2, log2(reciprocal * T(0.3989422804014327)));
    term = term + if_known(x[i], log2_density, V(T(0)));
  }
  return term;
}

template <class V, class Inputs>
CREDENT_FN void add_scalar_densities(const MessageStep& step, const Inputs& in,
                                     const Slots<V>& slots) {
  using T = typename V::Scalar;
  const Slots<V> terms = slots.from(step.source);
  const V x = in.cell(step.column, 0);
  for (int r = 0, record = step.parameters; r < step.size; ++r) {
    V top = Format<T>::lowest;
    for (int k = 0; k < step.count; ++k, record += density_fields(1, true)) {
      const V z = (x - in.parameter(record + 1)) * in.parameter(record + 2);
      const V term = fma(-z, z, in.parameter(record));
      terms.set(k, term);
      top = max(term, top);
    }
    slots.add(step.target + r, if_known(x, log2_total(terms, step.count, top), V(T(0))));
  }
}

template <class V, class Inputs>
CREDENT_FN void add_densities(const MessageStep& step, const Inputs& in, const Slots<V>& slots) {
  using T = typename V::Scalar;
  const int d = step.dimension;
  if (d == 1) return add_scalar_densities(step, in, slots);
  const Slots<V> terms = slots.from(step.source);
  const Slots<V> x = terms.from(step.count);
  V known = T(0);
  for (int j = 0; j < d; ++j) {
    const V cell = in.cell(step.column, j);
    x.set(j, cell);
    known = known + if_known(cell, V(T(1)), V(T(0)));
  }
  terms.set(0, known * (T(d) - known));
  bool any_partial = false;
  for (int lane = 0; lane < V::size; ++lane) any_partial |= terms.first[lane] != 0;

  const int fields = density_fields(d, step.diagonal != 0);
  for (int r = 0, record = step.parameters; r < step.size; ++r) {
    V top = Format<T>::lowest;
    for (int k = 0; k < step.count; ++k, record += fields) {
      V term = whole_term(step, in, record, x);
      if (any_partial) term = if_less(known, T(d), partial_term(step, in, record, x), term);
      terms.set(k, term);
      top = max(term, top);
    }
    slots.add(step.target + r, if_less(T(0), known, log2_total(terms, step.count, top), T(0)));
  }
}

}  // namespace credent::kernels::CREDENT_TARGET
