#pragma once

#include "credent/learn/fit.hpp"
#include "host/learn/all_rows.hpp"

namespace credent {

/// What every estimator is given.
struct Problem {
  /// What models are chosen on: complete rows of positive weight that fit in memory, in the data's
  /// units and recording order.
  const PointSet& data;
  /// The same rows in the frame.
  const Sample& all;
  /// What the final passes see.
  AllRows& everything;
  const FitOptions& options;
  /// Takes the notes and the reports of candidates.
  FitSummary& summary;

  [[nodiscard]] int max_components() const { return options.max_components.value_or(512); }
};

/// What every estimator returns, in the frame.
struct Fitted {
  GaussianMixture mixture;
  int iterations = 0;
  StopReason stop_reason = StopReason::converged;
};

[[nodiscard]] Fitted estimate_automatic(const Problem& problem);
[[nodiscard]] Fitted estimate_em(const Problem& problem);
[[nodiscard]] Fitted estimate_kde(const Problem& problem);
[[nodiscard]] Fitted estimate_lcd(const Problem& problem);

}  // namespace credent
