#include "host/track/boxes/credibility.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"

namespace credent::boxes {
namespace {

constexpr std::size_t remembered_scores = 1024;

/// From 0.18 for the lowest score, over 0.97 at the median, to 0.996.
double probability_at(double rank) { return 1 / (1 + std::exp(1.5 - 7 * std::sqrt(rank))); }

}  // namespace

Eigen::VectorXd Credibility::judge(const Eigen::VectorXd& scores, Eigen::Index count) {
  if (scores.size() != 0 && scores.size() != count) {
    throw InvalidArgument(fmt::format("{} detections have {} scores", count, scores.size()));
  }
  const auto odd = std::find_if(scores.begin(), scores.end(),
                                [](double score) { return score < 0 || score > 1; });
  if (odd != scores.end() && scale_ == ScoreScale::probability) {
    throw InvalidArgument(
        fmt::format("the score {} is no probability; use the score scale \"rank\"", *odd));
  }
  if (odd != scores.end() && scale_ == ScoreScale::automatic) scale_ = ScoreScale::rank;
  for (const double score : scores) {
    if (std::isnan(score)) continue;
    if (recent_.size() < remembered_scores) recent_.emplace_back();
    recent_[seen_++ % remembered_scores] = score;
    lowest_ = std::min(lowest_, score);
    highest_ = std::max(highest_, score);
  }

  Eigen::VectorXd probabilities = Eigen::VectorXd::Constant(count, probability_at(0.5));
  // A score that never varies says nothing, and a detector's best boxes are mostly real.
  const bool automatic = scale_ == ScoreScale::automatic;
  const bool ignored = scale_ == ScoreScale::none || (automatic && lowest_ >= highest_);
  const double unit = automatic ? std::min(highest_ / 0.9, 1.0) : 1;
  for (Eigen::Index i = 0; i < scores.size() && !ignored; ++i) {
    if (std::isnan(scores[i])) continue;
    probabilities[i] = scale_ == ScoreScale::rank ? by_rank(scores[i])
                                                  : std::clamp(scores[i] / unit, 1e-3, 1 - 1e-3);
  }
  if (count > 0) best_ = std::max(best_, probabilities.maxCoeff());
  return probabilities;
}

double Credibility::by_rank(double score) const {
  const auto others = Eigen::ArrayXd::Map(recent_.data(), std::ssize(recent_));
  const auto halves = static_cast<double>((others < score).count() + (others <= score).count());
  return probability_at(halves / 2 / static_cast<double>(others.size()));
}

}  // namespace credent::boxes
