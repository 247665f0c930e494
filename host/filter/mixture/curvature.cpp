#include "host/filter/mixture/curvature.hpp"

#include <algorithm>
#include <cmath>

#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

/// The relation is probed this many deviations from the mean.
constexpr double probe_reach = 2;
/// Even without noise, a bend is let pass below this share of an output's spread, or of its value.
constexpr double least_share_of_spread = 1e-3;
constexpr double least_share_of_value = 1e-12;

}  // namespace

Curvature::Curvature(const Relation& relation, const MixedRelation& mixed)
    : mixed_(&mixed),
      smooth_(mixed.smooth.value()),
      whole_(relation),
      angles_(angle_mask(mixed.smooth.value().angles())) {}

Curvature::Bend Curvature::over(const FactoredGaussian& gaussian, const double* values,
                                std::span<const double> measured) {
  Bend worst;
  if (mixed_->smooth.value().linear() && !mixed_->scale_varies) return worst;
  smooth_.set_values(values);
  whole_.set_values(values);
  centre_ = smooth_.mean(gaussian.mean.data());
  spread_of(smooth_.jacobian(gaussian.mean.data()), gaussian.factor, tangent_);
  find_yardstick(gaussian, measured);

  const auto rows = static_cast<int>(centre_.size());
  const auto length = [&] {
    for (int i = 0; i < rows; ++i) change_[i] = is_missing(i, measured) ? 0 : change_[i];
    small::solve(rows, 1, yardstick_.data(), change_.data());
    // A probe that leaves the domain is a reason to split.
    return change_.allFinite() ? change_.norm() : 1;
  };
  for (int j = 0; j < gaussian.mean.size(); ++j) {
    double misfit = 0;
    for (const double step : {-probe_reach, probe_reach}) {
      point_ = gaussian.mean + step * gaussian.factor.col(j);
      change_ = smooth_.mean(point_.data()) - centre_ - step * tangent_.col(j);
      wrap_angles(angles_, change_);
      misfit = std::max(misfit, length() / (2 * probe_reach * probe_reach));
      if (!mixed_->scale_varies) continue;
      find_deviations(point_.data(), other_deviations_);
      change_ = other_deviations_ - deviations_;
      misfit = std::max(misfit, length() / (2 * probe_reach));
    }
    if (misfit > worst.misfit) worst = {misfit, j};
  }
  return worst;
}

void Curvature::find_deviations(const double* x, Eigen::VectorXd& deviations) {
  const Eigen::MatrixXd& plain = smooth_.noise_factor(x);
  const Eigen::MatrixXd& scale = whole_.scale(x);
  deviations = mixed_->resolutions;
  for (int i = mixed_->inputs; i < deviations.size(); ++i) {
    const int output = i - mixed_->inputs;
    // No output has both kinds.
    deviations[i] = deviations[i] * scale(output, output) + plain(i, i);
  }
}

void Curvature::find_yardstick(const FactoredGaussian& gaussian, std::span<const double> measured) {
  find_deviations(gaussian.mean.data(), deviations_);
  yardstick_ = smooth_.noise_factor(gaussian.mean.data());
  const Eigen::Index rows = centre_.size();
  floors_.setZero(rows, rows);
  for (int i = 0; i < rows; ++i) {
    if (!tangent_.row(i).allFinite()) tangent_.row(i).setZero();
    if (is_missing(i, measured)) {
      yardstick_.row(i).setZero();
      continue;
    }
    floors_(i, i) = deviations_[i] - yardstick_(i, i) +
                    least_share_of_spread * tangent_.row(i).norm() +
                    least_share_of_value * std::abs(centre_[i]);
  }
  widen_factor(floors_, yardstick_);
  if (measured.empty()) widen_factor(tangent_, yardstick_);
}

bool Curvature::is_missing(int row, std::span<const double> measured) const {
  return !measured.empty() && row >= mixed_->inputs && std::isnan(measured[row - mixed_->inputs]);
}

}  // namespace credent
