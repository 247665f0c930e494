#pragma once

// A Gaussian residual's squared distance and determinant, for lanes of pairs and for a single one
// in `double`.

#include "kernels/args/gating.hpp"

namespace credent::kernels {

/// Factors S as L·D·Lᵀ with a unit diagonal in L, which needs no root. `predicted` and `detected`
/// give a field of either record, and `pivot` takes each entry of D. Returns rᵀS⁻¹r.
template <class V, int Capacity, class Predicted, class Detected, class Pivot>
CREDENT_FN V pair_distance(int dimension, const Predicted& predicted, const Detected& detected,
                           const Pivot& pivot) {
  V lower[triangle(Capacity)];  // with 1 / D on its diagonal
  V news[Capacity];
  V distance = 0;
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < dimension; ++i) {
    const int row = dimension + triangle(i);
    V variance = predicted(row + i) + detected(row + i);
    V residual = detected(i) - predicted(i);
    V scaled[Capacity];
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j < i; ++j) {
      V entry = predicted(row + j) + detected(row + j);
      CREDENT_UNROLL_ON_GPU
      for (int k = 0; k < j; ++k) entry = entry - scaled[k] * lower[triangle(j) + k];
      const V multiple = entry * lower[triangle(j) + j];
      scaled[j] = entry;
      lower[triangle(i) + j] = multiple;
      variance = variance - multiple * entry;
      residual = residual - multiple * news[j];
    }
    const V precision = V(1) / variance;
    lower[triangle(i) + i] = precision;
    news[i] = residual;
    distance = distance + residual * precision * residual;
    pivot(variance);
  }
  return distance;
}

template <class V>
CREDENT_FN V pair_log_likelihood(int dimension, const V& distance, const V& log_determinant) {
  constexpr double log_two_pi = 1.8378770664093455;
  return (distance + log_determinant + V(dimension * log_two_pi)) * V(-0.5);
}

}  // namespace credent::kernels
