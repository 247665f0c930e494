#pragma once

// The hypotheses of a track as a mixture, and their reduction.

#include <span>
#include <vector>

#include "host/track/target.hpp"

namespace credent {

[[nodiscard]] GaussianMixture mixture_of(std::span<const TrackHypothesis> hypotheses);

/// Moves and stretches all hypotheses alike, so that their moments change from `from` to `to`.
void change_moments(const FactoredGaussian& from, const FactoredGaussian& to,
                    std::span<TrackHypothesis> hypotheses);

class HypothesisReducer {
 public:
  /// Throws InvalidArgument for options of reduction that are out of range or do not fit.
  HypothesisReducer(Context& context, const TrackerOptions& options, int states);

  /// Reduces the tracks that have too many, in one batch. Most of those not yet confirmed are
  /// clutter, and get `runnalls` in place of a slower method.
  void bound(std::span<FollowedTarget> targets, TrackerSummary& summary);

 private:
  [[nodiscard]] std::vector<ReduceResult> reduced(std::span<const GaussianMixture> mixtures,
                                                  const ReduceOptions& options,
                                                  TrackerSummary& summary);

  Context* context_;
  ReduceOptions options_;
  ReduceOptions quick_options_;
  decltype(TrackerOptions::on_reduction) on_reduction_;
};

}  // namespace credent
