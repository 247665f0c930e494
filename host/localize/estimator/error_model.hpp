#pragma once

#include <vector>

#include "credent/localize/localizer.hpp"

namespace credent {

/// How a range differs from the distance at which its beam enters an obstacle's cell, in cells.
/// Errors that depend on the range are tabulated for a few bands of it.
class ErrorModel {
 public:
  /// Throws InvalidArgument for a model with other columns than `LaserOptions` allows.
  ErrorModel(Context& context, const LaserOptions& options, double resolution);

  [[nodiscard]] int bands() const { return static_cast<int>(bands_.size()); }
  [[nodiscard]] int band_of(double range) const;
  /// The likeliest error.
  [[nodiscard]] double bias(double range) const;
  /// The density at the bias plus `error`, over that at the bias.
  [[nodiscard]] double likelihood(int band, double error) const;
  /// Further than this from the bias, outliers explain a range better.
  [[nodiscard]] double window() const { return window_; }
  /// The likelihood of a beam that hits something unmapped, over that of a perfect one.
  [[nodiscard]] double outlier_level() const { return outlier_level_; }
  /// Of the Gaussian that is as high as the middle band's peak.
  [[nodiscard]] double deviation() const { return deviation_; }
  /// Every larger error has the likelihood 0.
  [[nodiscard]] double reach() const {
    return spacing_ * static_cast<double>(bands_[0].likelihoods.size() + 1);
  }

 private:
  struct Band {
    double bias;
    /// At errors from `least_error_` on, `spacing_` apart.
    std::vector<double> likelihoods;
  };

  void tabulate(Context& context, const GaussianMixture& mixture);
  /// Among the bands, not rounded.
  [[nodiscard]] double position_of(double range) const;

  std::vector<Band> bands_;
  double least_range_ = 0;
  double band_width_ = 1;
  double least_error_ = 0;
  double spacing_ = 0;
  double window_ = 0;
  double outlier_level_ = 0.1;
  double deviation_ = 0;
};

}  // namespace credent
