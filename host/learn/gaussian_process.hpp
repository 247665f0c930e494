#pragma once

#include <Eigen/Core>

#include "credent/kernels/context.hpp"

namespace credent {

/// A squared-exponential kernel with one length per input, plus white noise.
struct ProcessKernel {
  Eigen::VectorXd lengths;
  /// The noise variance as a share of the signal's.
  double noise = 0.1;
};

/// The regression of `outputs` on `inputs` (one row per point) by a Gaussian process of zero mean.
/// All outputs share the kernel. The device builds and factorises the kernel matrix.
class GaussianProcess {
 public:
  GaussianProcess(Context& context, const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& outputs,
                  const ProcessKernel& kernel);

  /// The negative log marginal likelihood at the best signal variance, up to a constant.
  [[nodiscard]] double loss() const { return loss_; }
  /// By the logarithms of the lengths, then of the noise.
  [[nodiscard]] Eigen::VectorXd loss_gradient() const;

  [[nodiscard]] double output_squares() const { return output_squares_; }
  /// The inputs divided by the lengths.
  [[nodiscard]] const Eigen::MatrixXd& scaled_inputs() const { return scaled_; }
  /// The posterior mean at each point.
  [[nodiscard]] Eigen::MatrixXd means() const { return correlations_ * coefficients_; }
  /// The same at other scaled inputs.
  [[nodiscard]] Eigen::MatrixXd means_at(Context& context, const Eigen::MatrixXd& scaled) const;
  /// Its derivatives by the scaled inputs, for one output.
  [[nodiscard]] Eigen::MatrixXd slopes(int output) const;
  /// Each output minus its prediction from the other points.
  [[nodiscard]] Eigen::MatrixXd left_out_residuals() const;
  /// Those, each divided by the root of the variance that `relative_variances` would give it.
  [[nodiscard]] Eigen::MatrixXd standardised_residuals() const;
  [[nodiscard]] double noise_deviation() const;

  /// The posterior mean and its first two derivatives, with a row for each place.
  struct Trace {
    Eigen::MatrixXd means, slopes, curvatures;
    /// With the points, a column for each place.
    Eigen::MatrixXd correlations;
  };
  /// At these values of a single scaled input.
  [[nodiscard]] Trace trace(const Eigen::VectorXd& places) const;
  /// The variance of a new output at each place of a trace, as a share of the signal's.
  [[nodiscard]] Eigen::VectorXd relative_variances(const Trace& trace) const;

  /// Frees the two large matrices. Of the members above, `means_at` still works.
  void release_matrices() { correlations_ = inverse_ = Eigen::MatrixXd(); }

 private:
  Eigen::MatrixXd scaled_;
  Eigen::MatrixXd correlations_;
  /// Of the correlations plus the noise.
  Eigen::MatrixXd inverse_;
  Eigen::MatrixXd coefficients_;
  double noise_;
  double output_squares_;
  double signal_;
  double loss_;
};

/// Raises the marginal likelihood from `start` by at most `steps` of L-BFGS.
[[nodiscard]] ProcessKernel tune_kernel(Context& context, const Eigen::MatrixXd& inputs,
                                        const Eigen::MatrixXd& outputs, const ProcessKernel& start,
                                        int steps);

}  // namespace credent
