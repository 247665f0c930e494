#include "host/learn/lcd_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "credent/solve/simplex_qp.hpp"
#include "host/mixture/lcd.hpp"

namespace credent {
namespace {

/// The RKHS norm of kernels N(·; μ, Σ) pairs them by N(μᵢ; μⱼ, Σ), the overlap at half the width.
GaussianMixture halve_covariances(const GaussianMixture& mixture) {
  return GaussianMixture::from_factors(mixture.log_weights(), mixture.means(),
                                       mixture.covariance_factors() / std::numbers::sqrt2);
}

}  // namespace

Quadrature fitting_widths(int dimension, double b_min, std::optional<double> b_max) {
  const double widest = b_max.value_or(0.8 * std::sqrt(std::max(4, dimension)));
  const double narrowest = std::min(b_min, widest / 4);
  const auto octaves = static_cast<int>(std::lround(std::log2(widest / narrowest)));
  return geometric_widths(narrowest, widest, std::clamp(octaves + 1, 4, 12));
}

Eigen::MatrixXd roughness_matrix(Context& context, const GaussianMixture& mixture,
                                 Regulariser regulariser) {
  if (regulariser == Regulariser::curvature) return curvature_matrix(context, mixture);
  return overlap_matrix(context,
                        regulariser == Regulariser::rkhs ? halve_covariances(mixture) : mixture);
}

LcdWeights::LcdWeights(AllRows& rows, GaussianMixture candidates, const Quadrature& widths,
                       std::optional<Regulariser> regulariser)
    : candidates_(std::move(candidates)),
      quadratic_(-gap_matrix(rows.context(), candidates_, widths)),
      linear_(-rows.gaps(candidates_, widths)) {
  if (!regulariser) return;
  roughness_ = roughness_matrix(rows.context(), candidates_, *regulariser);
  // n rows lie at an expected distance of (mean gap) / n from the density that they came from.
  const Eigen::VectorXd start = candidates_.weights();
  roughness_ *= -start.dot(linear_) / rows.count() / start.dot(roughness_ * start);
}

Fitted LcdWeights::solve(double lambda) {
  const SimplexQpOptions options{.start = previous_, .tolerance = 1e-9};
  const SimplexQpResult result =
      roughness_.size() == 0 ? solve_simplex_qp(quadratic_, linear_, options)
                             : solve_simplex_qp(quadratic_ + lambda * roughness_, linear_, options);
  previous_ = result.weights;

  const double negligible = std::min(1e-4, 0.01 / candidates_.size());
  std::vector<int> used;
  for (int k = 0; k < candidates_.size(); ++k) {
    if (result.weights[k] > negligible) used.push_back(k);
  }
  return {candidates_.subset(used).reweighted(result.weights(used)), result.summary.iterations,
          result.summary.stop_reason};
}

}  // namespace credent
