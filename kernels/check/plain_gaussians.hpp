#pragma once

// Weighted Gaussians by their covariances, with textbook formulas, and their way to and from a
// batch.

#include <vector>

#include "kernels/args/mixtures.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {

/// The lower Cholesky factor, from the lower triangle.
[[nodiscard]] Matrix plain_factor(const Matrix& covariance);

struct PlainGaussian {
  double log_weight;
  Vector mean;
  Matrix covariance;

  /// From a record with a lower Cholesky factor.
  [[nodiscard]] static PlainGaussian of(const Record& record);
  [[nodiscard]] Matrix factor() const { return plain_factor(covariance); }
  /// Of `matrix` · x.
  [[nodiscard]] PlainGaussian mapped(const Matrix& matrix) const;
  /// Of x and, after it, an independent `other`.
  [[nodiscard]] PlainGaussian joined(const PlainGaussian& other) const;
  /// Of the other dimensions at these values of the leading ones, weighted by their density.
  [[nodiscard]] PlainGaussian conditioned(const Vector& values) const;
  /// Of `slope` · x + `noise`, and after it x.
  [[nodiscard]] PlainGaussian measured(const Matrix& slope, const PlainGaussian& noise) const;
};

/// Mixtures whose components are records with lower Cholesky factors.
struct PlainBatch {
  std::vector<Record> components;
  Vector offsets{0};

  PlainBatch() = default;
  /// Random ones of these sizes.
  PlainBatch(Trial& trial, int dimension, const std::vector<int>& sizes);

  [[nodiscard]] int first(int mixture) const { return static_cast<int>(offsets[mixture]); }
  [[nodiscard]] MixturesIn upload(Trial& trial) const;
};

/// Three mixtures, so that registers hold parts of one and of several; fewer components in many
/// dimensions.
[[nodiscard]] std::vector<int> mixture_sizes(const Size& size);

[[nodiscard]] MixturesOut output_batch(Trial& trial, int dimension, const std::vector<int>& sizes);
void expect_batch(Trial& trial, const MixturesOut& batch,
                  const std::vector<PlainGaussian>& expected);

}  // namespace credent::kernels::check
