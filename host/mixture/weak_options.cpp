#include "credent/mixture/weak_options.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <string_view>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// A column of `dimension` numbers from one or from as many, or a square matrix as it is.
Eigen::MatrixXd widened(const Eigen::MatrixXd& given, Eigen::Index dimension,
                        std::string_view name) {
  if (!given.allFinite()) {
    throw InvalidArgument(fmt::format("the {} holds a value that is not finite", name));
  }
  if (given.size() == 1) return Eigen::MatrixXd::Constant(dimension, 1, given(0, 0));
  if (given.rows() != dimension || (given.cols() != 1 && given.cols() != dimension)) {
    throw InvalidArgument(
        fmt::format("the {} has {} numbers for {} dimensions; give one, or one for each", name,
                    given.size(), dimension));
  }
  return given;
}

Eigen::MatrixXd checked_variance(const Eigen::MatrixXd& given, Eigen::Index dimension,
                                 std::string_view name, bool may_be_zero) {
  Eigen::MatrixXd matrix = widened(given, dimension, name);
  if (matrix.cols() == 1) matrix = Eigen::MatrixXd(matrix.col(0).asDiagonal());
  if (may_be_zero && matrix.isZero(0)) return matrix;
  const Eigen::MatrixXd transposed = matrix.transpose();
  if (!matrix.isApprox(transposed, 1e-9) || matrix.llt().info() != Eigen::Success) {
    throw InvalidArgument(fmt::format("the {} must be positive{}{}", name,
                                      given.cols() > 1 ? " definite and symmetric" : "",
                                      may_be_zero ? ", or zero in every dimension" : ""));
  }
  return matrix.selfadjointView<Eigen::Lower>();
}

/// Positive definite. Nothing differs along a constant column, so any variance will do there.
Eigen::MatrixXd regularised(Eigen::MatrixXd covariance) {
  for (Eigen::Index j = 0; j < covariance.rows(); ++j) {
    covariance(j, j) = covariance(j, j) > 1e-300 ? covariance(j, j) * (1 + 1e-8) : 1;
  }
  if (!covariance.allFinite()) {
    throw InvalidArgument("the spread is too large for float64; rescale the columns");
  }
  return covariance;
}

}  // namespace

WeakOptions WeakOptions::isotropic(double blur, double window_mean, double window_variance) {
  return {Eigen::MatrixXd::Constant(1, 1, blur), Eigen::VectorXd::Constant(1, window_mean),
          Eigen::MatrixXd::Constant(1, 1, window_variance)};
}

WeakOptions WeakOptions::resolved(const Eigen::VectorXd& mean,
                                  const Eigen::MatrixXd& covariance) const {
  const Eigen::Index d = mean.size();
  const Eigen::MatrixXd spread = regularised(covariance);
  WeakOptions result{spread * (static_cast<double>(d * d) / static_cast<double>(64 + 8 * d)), mean};
  if (blur.size() > 0) result.blur = checked_variance(blur, d, "blur", /*may_be_zero=*/true);
  if (window_mean.size() > 0) result.window_mean = widened(window_mean, d, "window's mean");
  result.window_variance = 4 * (spread + result.blur);
  if (window_variance.size() > 0) {
    result.window_variance =
        checked_variance(window_variance, d, "window's variance", /*may_be_zero=*/false);
  }
  return result;
}

}  // namespace credent
