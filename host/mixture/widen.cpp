#include "host/mixture/widen.hpp"

#include <fmt/core.h>

#include <utility>

#include "host/mixture/small_matrix.hpp"

namespace credent {

bool is_plainly_writable(const Eigen::Ref<const Eigen::MatrixXd>& factor) {
  // Of the correlation matrix. Its least eigenvalue is more than a third of that.
  double determinant = 1;
  for (Eigen::Index i = 0; i < factor.rows(); ++i) {
    const double variance = factor.row(i).head(i + 1).squaredNorm();
    if (variance < 1e-100 || variance > 1e100) return false;
    determinant *= factor(i, i) * factor(i, i) / variance;
  }
  return determinant > 1e-9;
}

Widened widen_to_write(const GaussianMixture& mixture) {
  const Eigen::Index d = mixture.dimension();
  const double margin = 2e-15 * static_cast<double>(d);
  Eigen::MatrixXd factors = mixture.covariance_factors();
  int widened = 0;
  for (int k = 0; k < mixture.size(); ++k) {
    if (is_plainly_writable(mixture.covariance_factor(k))) continue;
    Eigen::MatrixXd covariance = mixture.covariance(k);
    const Eigen::MatrixXd inverse = small::lower_inverse(mixture.covariance_factor(k));
    // The trace of the inverse of the correlation matrix, which bounds its least eigenvalue.
    double trace = 0;
    for (int j = 0; j < d; ++j) trace += inverse.col(j).squaredNorm() * covariance(j, j);
    if (trace * margin < 1) continue;
    covariance.diagonal() *= 1 + margin;
    const Eigen::MatrixXd factor = small::lower_factor(covariance);
    // A variance beyond float64 is left for the writer to refuse.
    if (!factor.allFinite()) continue;
    factors.middleCols(k * d, d) = factor;
    ++widened;
  }
  if (widened == 0) return {mixture};
  return {GaussianMixture::from_factors(mixture.log_weights(), mixture.means(), std::move(factors)),
          fmt::format("raised the variances of {} nearly singular component{} by {:.0e} of "
                      "their size, so that the file holds them",
                      widened, widened == 1 ? "" : "s", margin)};
}

}  // namespace credent
