#pragma once

#include <Eigen/Core>
#include <cmath>
#include <vector>

#include "credent/track/box_tracker.hpp"

namespace credent::boxes {

/// Turns a detector's scores into probabilities, by what it has seen of them so far.
class Credibility {
 public:
  explicit Credibility(ScoreScale scale) : scale_(scale) {}

  /// One for each of `count` detections; `scores` may be empty or hold NaN. Throws InvalidArgument,
  /// and changes nothing, for a score that is off its scale.
  [[nodiscard]] Eigen::VectorXd judge(const Eigen::VectorXd& scores, Eigen::Index count);

  /// A doubtful detection is also a loose one. This is its variance over that of the best so far.
  /// Ranks spread further than a detector's own probabilities, and so count for less.
  [[nodiscard]] double looseness(double probability) const {
    return 1 + (scale_ == ScoreScale::rank ? 5 : 12) * (1 - probability / best_);
  }

 private:
  [[nodiscard]] double by_rank(double score) const;

  ScoreScale scale_;
  /// A ring.
  std::vector<double> recent_;
  std::size_t seen_ = 0;
  /// Of all scores so far.
  double lowest_ = HUGE_VAL;
  double highest_ = -HUGE_VAL;
  double best_ = 0;
};

}  // namespace credent::boxes
