#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace credent {

/// The innovations of one measured column that were used, each in its predicted deviations.
struct InnovationSummary {
  std::string sensor;
  std::string column;
  std::int64_t count = 0;
  /// For a right model 0, 1 and 0.
  double mean = 0;
  double mean_square = 0;
  /// Of each with the one before it of the same landmark, about zero, so that a bias shows too.
  double correlation = 0;
  /// Whether `mean_square` is over 1.5, or `correlation` beyond ±0.1, and not by chance.
  bool oversized = false;
  bool correlated = false;
};

/// Estimates against the true states, over the rows and states that have them. Angles are wrapped.
struct Accuracy {
  std::int64_t rows = 0;
  std::vector<std::string> states;
  std::vector<double> state_rmse;
  /// The root of the sum of the squares of `state_rmse`.
  double rmse = 0;
  /// Rows whose belief has no density at the truth, as when all particles are the same. They count
  /// as not covered, and are left out of `nll` and `nees`, which are NaN if that is all rows.
  std::int64_t singular_rows = 0;
  /// The mean of −ln(the belief's density at the truth).
  double nll = 0;
  /// The mean squared Mahalanobis length of the error, and its value for an honest filter.
  double nees = 0;
  double expected_nees = 0;
  /// The share of rows whose truth lies in the estimate's 90% ellipsoid.
  double coverage = 0;
};

struct FilterSummary {
  /// Rows that the filter took: all but those that were too late.
  std::int64_t steps = 0;
  /// How often it applied the transition.
  std::int64_t predictions = 0;
  double log_likelihood = 0;

  // Readings of one sensor in one row, by what became of them.
  std::int64_t used = 0;
  std::int64_t gated = 0;
  /// The most of one sensor that were gated in a row.
  std::int64_t longest_gated_run = 0;
  std::int64_t unexplained = 0;
  std::int64_t unknown_landmark = 0;
  /// Their row lacks the id or a column that the sensor reads.
  std::int64_t incomplete = 0;
  /// The first few that the system does not list.
  std::vector<std::string> unknown_ids;

  // Rows that came after one with a later time.
  std::int64_t replayed = 0;
  std::int64_t too_late = 0;
  double longest_delay = 0;

  std::int64_t outside_training = 0;
  std::vector<InnovationSummary> innovations;
  std::optional<Accuracy> accuracy;

  /// Sentences on whatever was left out or speaks against the model.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

}  // namespace credent
