#pragma once

// Many Gaussian mixtures of one dimension, as kernels read and write them.

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// The components of all mixtures, one after another, in one array per field. The fields are the
/// natural logarithm of the weight (minus infinity for zero), the mean, and the covariance's lower
/// Cholesky factor row by row, whose diagonal is positive.
template <class Value>
struct MixtureFields {
  /// Field f of component i is fields[f * stride() + i]. The padding may hold anything.
  Value* fields;
  /// Mixture m has the components from offsets[m] up to offsets[m + 1], and at least one.
  const int* offsets;
  int mixtures;
  int components;
  int dimension;

  CREDENT_FN std::int64_t stride() const { return padded(components); }
  CREDENT_FN Value* log_weights() const { return fields; }
  CREDENT_FN Value* means(int i) const { return fields + (1 + i) * stride(); }
  /// Entry (i, j) of every factor, for j ≤ i.
  CREDENT_FN Value* factors(int i, int j) const {
    return fields + (1 + dimension + triangle(i) + j) * stride();
  }
};

using MixturesIn = MixtureFields<const double>;
using MixturesOut = MixtureFields<double>;

}  // namespace credent::kernels
