#pragma once

#include <optional>

#include "host/learn/problem.hpp"

namespace credent {

/// How the M step departs from maximum likelihood.
struct Regularisation {
  /// Each covariance is estimated as if this many rows of a typical shape were added to its own.
  /// They fade away once it has many more rows than parameters.
  double shrinkage = 0;
  /// Rows subtracted from each component's count. A component that runs out is deleted.
  double rent = 0;
  /// Each covariance is estimated as if this many rows with uncorrelated columns were added.
  double decorrelation = 0;

  [[nodiscard]] double decorrelated_share(double rows) const {
    return decorrelation > 0 ? decorrelation / (decorrelation + rows) : 0;
  }
};

struct EmOptions {
  Regularisation regularisation;
  int max_passes = 1000;
  /// Converged when a pass gains less than this, in nats per row. Never, when absent.
  std::optional<double> tolerance = 1e-5;
  /// Shown by the progress callback; nothing is shown when empty.
  std::string_view stage;
  /// A fixed background takes the rows that no component explains, so that they distort none.
  bool background = false;
};

/// The M step: the mixture that best explains `sums`, which were taken about the means of
/// `mixture` and perhaps of further terms. A component without rows keeps its shape.
[[nodiscard]] GaussianMixture maximise(Context& context, const Frame& frame,
                                       const GaussianMixture& mixture, const MomentSums& sums,
                                       const Regularisation& regularisation);

/// The terms of a mixture in the frame's covariance form, which is what the M step needs.
[[nodiscard]] TermSet terms_in(Context& context, const Frame& frame,
                               const GaussianMixture& mixture);

[[nodiscard]] Fitted run_em(AllRows& rows, GaussianMixture start, const EmOptions& options);
[[nodiscard]] Fitted run_em(const Sample& sample, GaussianMixture start, const EmOptions& options);

/// EM on all rows, for as long as the problem's options say.
[[nodiscard]] Fitted final_em(const Problem& problem, GaussianMixture start, EmOptions options);

/// What sampling noise costs a fit: half a nat per parameter, spread over the rows. EM stops when a
/// pass gains only a small share of it, so that many rows get as precise a fit as they allow.
[[nodiscard]] double sampling_noise(const Frame& frame, double count,
                                    const GaussianMixture& mixture);

/// A few passes settle a candidate well enough to rank it; only the chosen one runs longer.
[[nodiscard]] GaussianMixture settle(const Sample& sample, const GaussianMixture& start,
                                     const Regularisation& regularisation);

}  // namespace credent
