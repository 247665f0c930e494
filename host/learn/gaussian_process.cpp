#include "host/learn/gaussian_process.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "credent/core/error.hpp"
#include "credent/solve/minimise.hpp"
#include "host/core/dense.hpp"
#include "host/learn/kmeans.hpp"
#include "host/mixture/lcd.hpp"
#include "kernels/device.hpp"

namespace credent {
namespace {

/// Keeps the matrix definite whatever the optimiser tries.
constexpr double least_noise = 1e-8;

}  // namespace

GaussianProcess::GaussianProcess(Context& context, const Eigen::MatrixXd& inputs,
                                 const Eigen::MatrixXd& outputs, const ProcessKernel& kernel)
    : scaled_(inputs * kernel.lengths.cwiseInverse().asDiagonal()),
      noise_(kernel.noise),
      output_squares_(outputs.squaredNorm()) {
  const Eigen::Index n = inputs.rows();
  // Two Gaussians of variance ½ overlap in proportion to exp(−distance² / 2).
  const Eigen::MatrixXd factor =
      Eigen::MatrixXd::Identity(inputs.cols(), inputs.cols()) / std::numbers::sqrt2;
  correlations_ =
      overlap_matrix(context, kernel_mixture(scaled_, Eigen::VectorXd::Ones(n), factor));
  // Products of smaller entries would be subnormal, and slow.
  inverse_ = (correlations_.array() > 1e-20).select(correlations_, 0);
  inverse_.diagonal().array() += noise_ + least_noise;

  const std::span entries(inverse_.data(), inverse_.size());
  const kernels::Buffer<double> buffer(context.device(), entries);
  if (!context.device().cholesky(buffer.data(), n)) {
    throw Error("the kernel matrix of a Gaussian process is not positive definite");
  }
  buffer.download(entries);
  const double log_determinant = 2 * inverse_.diagonal().array().log().sum();
  dense::invert_from_factor(inverse_);

  coefficients_ = inverse_ * outputs;
  const auto values = static_cast<double>(outputs.size());
  signal_ = std::max(1e-12, coefficients_.cwiseProduct(outputs).sum() / values);
  loss_ = (values * std::log(signal_) + static_cast<double>(outputs.cols()) * log_determinant) / 2;
}

Eigen::VectorXd GaussianProcess::loss_gradient() const {
  // Twice the derivative by each entry of the matrix.
  Eigen::MatrixXd by_entry = static_cast<double>(coefficients_.cols()) * inverse_;
  dense::add_product(by_entry, -1 / signal_, coefficients_, coefficients_.transpose());
  Eigen::VectorXd gradient(scaled_.cols() + 1);
  gradient[scaled_.cols()] = noise_ * by_entry.trace() / 2;
  by_entry.array() *= correlations_.array();
  const Eigen::MatrixXd pulled =
      by_entry.colwise().sum().asDiagonal() * scaled_ - dense::product(by_entry, scaled_);
  gradient.head(scaled_.cols()) = pulled.cwiseProduct(scaled_).colwise().sum();
  return gradient;
}

Eigen::MatrixXd GaussianProcess::means_at(Context& context, const Eigen::MatrixXd& scaled) const {
  const DeviceRows rows(context, scaled, Eigen::VectorXd(), Precision::float64);
  const auto d = static_cast<int>(scaled.cols());
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(d, d);
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(scaled.rows(), coefficients_.cols());
  // The kernel adds positive terms, so the coefficients of each sign take a turn.
  for (Eigen::Index output = 0; output < result.cols(); ++output) {
    for (const double sign : {1.0, -1.0}) {
      TermSet terms(static_cast<int>(scaled_.rows()), d, true);
      for (int k = 0; k < terms.size(); ++k) {
        const double height = std::max(0.0, sign * coefficients_(k, output));
        terms.set_peak(k, std::log(height), scaled_.row(k).transpose(), identity);
      }
      result.col(output).array() += sign * rows.log_density(terms).array().max(-700).exp();
    }
  }
  return result;
}

Eigen::MatrixXd GaussianProcess::slopes(int output) const {
  const auto coefficients = coefficients_.col(output);
  return dense::product(correlations_, Eigen::MatrixXd(coefficients.asDiagonal() * scaled_)) -
         (correlations_ * coefficients).asDiagonal() * scaled_;
}

Eigen::MatrixXd GaussianProcess::left_out_residuals() const {
  return inverse_.diagonal().cwiseInverse().asDiagonal() * coefficients_;
}

Eigen::MatrixXd GaussianProcess::standardised_residuals() const {
  return inverse_.diagonal().cwiseSqrt().cwiseInverse().asDiagonal() * coefficients_;
}

double GaussianProcess::noise_deviation() const {
  return std::sqrt(signal_ * (noise_ + least_noise));
}

GaussianProcess::Trace GaussianProcess::trace(const Eigen::VectorXd& places) const {
  const Eigen::MatrixXd zeros = Eigen::MatrixXd::Zero(places.size(), coefficients_.cols());
  Trace result{zeros, zeros, zeros, Eigen::MatrixXd::Zero(scaled_.rows(), places.size())};
  for (Eigen::Index k = 0; k < places.size(); ++k) {
    for (Eigen::Index i = 0; i < scaled_.rows(); ++i) {
      const double gap = scaled_(i, 0) - places[k];
      if (std::abs(gap) > 9.6) continue;
      const double correlation = result.correlations(i, k) = std::exp(-gap * gap / 2);
      for (Eigen::Index output = 0; output < zeros.cols(); ++output) {
        const double term = correlation * coefficients_(i, output);
        result.means(k, output) += term;
        result.slopes(k, output) += term * gap;
        result.curvatures(k, output) += term * (gap * gap - 1);
      }
    }
  }
  return result;
}

// This is the error of whatever weights the inverse gives, so its rounding enters only squared.
Eigen::VectorXd GaussianProcess::relative_variances(const Trace& trace) const {
  const double noise = noise_ + least_noise;
  const Eigen::MatrixXd weights = dense::product(inverse_, trace.correlations);
  Eigen::MatrixXd pulls = dense::product(correlations_, weights);
  pulls += noise * weights - 2 * trace.correlations;
  return (1 + weights.cwiseProduct(pulls).colwise().sum().array()).max(0) + noise;
}

ProcessKernel tune_kernel(Context& context, const Eigen::MatrixXd& inputs,
                          const Eigen::MatrixXd& outputs, const ProcessKernel& start, int steps) {
  const Eigen::Index count = inputs.cols();
  const auto kernel_at = [&](const Eigen::VectorXd& logs) {
    return ProcessKernel{logs.head(count).array().exp(), std::exp(logs[count])};
  };
  // A weak pull towards one keeps the length of an input without effect finite.
  constexpr double pull = 0.05;
  const auto objective = [&](const Eigen::VectorXd& logs, Eigen::VectorXd& gradient) {
    context.poll();
    if (logs.cwiseAbs().maxCoeff() > 20) return std::numeric_limits<double>::infinity();
    const GaussianProcess process(context, inputs, outputs, kernel_at(logs));
    gradient = process.loss_gradient() + pull * logs;
    // With the number of rows added, the relative tolerance is about one per row.
    return process.loss() + pull * logs.squaredNorm() / 2 +
           10.0 * static_cast<double>(inputs.rows());
  };
  Eigen::VectorXd logs(count + 1);
  logs << start.lengths.array().log(), std::log(start.noise);
  return kernel_at(minimise(objective, logs, {.max_iterations = steps, .value_tolerance = 1e-4}).x);
}

}  // namespace credent
