#include "host/mixture/term_set.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/args/common.hpp"

namespace credent {

TermSet::TermSet(int count, int dimension, bool diagonal)
    : dimension_(dimension),
      diagonal_(diagonal),
      records_(Eigen::MatrixXd::Zero(kernels::record_stride(dimension, diagonal), count)) {}

TermSet::TermSet(const GaussianMixture& mixture)
    : TermSet(mixture.size(), mixture.dimension(), mixture.axis_aligned()) {
  for (int k = 0; k < size(); ++k) {
    set(k, mixture.log_weights()[k], mixture.means().row(k).transpose(),
        mixture.covariance_factor(k));
  }
}

void TermSet::set(int k, double log_weight, const Vector& mean, const Matrix& factor) {
  constexpr double log_two_pi = 1.8378770664093455;
  const double determinant = factor.diagonal().prod();
  const double log_determinant =
      std::isnormal(determinant) ? std::log(determinant) : factor.diagonal().array().log().sum();
  set_peak(k, log_weight - 0.5 * dimension_ * log_two_pi - log_determinant, mean, factor);
}

void TermSet::set_peak(int k, double log_peak, const Vector& mean, const Matrix& factor) {
  constexpr double root_half_log2e = 0.84932180028801907;  // turns exp(−z²/2) into 2^(−z²)
  constexpr double absent = -1e37;                         // finite in float32 too

  double* record = records_.col(k).data();
  double* inverse = record + 1 + dimension_;
  record[0] = std::max(absent, log_peak * std::numbers::log2e);
  for (int i = 0; i < dimension_; ++i) {
    record[1 + i] = mean[i];
    const double reciprocal = 1 / factor(i, i);
    if (diagonal_) {
      inverse[i] = root_half_log2e * reciprocal;
      continue;
    }
    double* row = inverse + kernels::triangle(i);
    std::fill_n(row, i, 0.0);
    for (int m = 0; m < i; ++m) {
      const double entry = factor(i, m);
      const double* above = inverse + kernels::triangle(m);
#pragma GCC ivdep
      for (int j = 0; j <= m; ++j) row[j] += entry * above[j];
    }
    for (int j = 0; j < i; ++j) row[j] *= -reciprocal;
    row[i] = root_half_log2e * reciprocal;
  }
}

}  // namespace credent
