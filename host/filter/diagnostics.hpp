#pragma once

// Running sums that judge a filter, in constant memory.

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "credent/filter/filter.hpp"
#include "credent/filter/filter_summary.hpp"

namespace credent {

/// Of the innovations of one measured column.
class InnovationTally {
 public:
  /// `landmarks` is how many series of readings there are, at least 1. `has_variance` is false for
  /// noise whose tails are too heavy for one.
  InnovationTally(std::size_t landmarks, bool has_variance);

  /// `standardised` is the residual over its predicted deviation.
  void add(double standardised, int landmark);
  /// Without the names.
  [[nodiscard]] InnovationSummary summary() const;

 private:
  struct Previous {
    int landmark = -1;
    double value = 0;
  };

  /// By landmark; many share a place.
  std::vector<Previous> previous_;
  bool has_variance_;
  std::int64_t count_ = 0;
  /// Beyond three deviations.
  std::int64_t far_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double fourths_ = 0;
  // Over the pairs of successive values: their products, those squared, and their mean squares.
  double products_ = 0;
  double product_squares_ = 0;
  double pair_squares_ = 0;
};

/// Of the errors of estimates.
class ErrorTally {
 public:
  explicit ErrorTally(const System& system);

  /// `truth` has NaN for an unknown state, and at least one number. Without a `log_density` of the
  /// belief at the truth, the estimate is taken as normal.
  void add(const Estimate& estimate, std::span<const double> truth,
           std::optional<double> log_density = {});
  /// The same for a filter's belief.
  void add(Filter& filter, std::span<const double> truth);
  /// Nothing before the first `add`.
  [[nodiscard]] std::optional<Accuracy> summary() const;

 private:
  /// Notes the errors of the known states, and leaves them in `whitened_`.
  void take_errors(const Eigen::VectorXd& mean, std::span<const double> truth);
  /// With the lower triangular `factor` of their covariance.
  void score(const double* factor, std::optional<double> log_density);

  System system_;
  std::int64_t rows_ = 0;
  std::vector<std::int64_t> counts_;
  std::vector<double> squares_;
  // Over the rows with a regular covariance.
  std::int64_t regular_rows_ = 0;
  std::int64_t degrees_ = 0;
  std::int64_t covered_ = 0;
  double nll_ = 0;
  double nees_ = 0;
  /// The NEES that bounds the 90% region, by degrees of freedom; 0 until it is needed.
  std::vector<double> limits_;
  // Scratch.
  std::vector<int> known_;
  Eigen::VectorXd whitened_;
  Eigen::MatrixXd factor_;
};

}  // namespace credent
