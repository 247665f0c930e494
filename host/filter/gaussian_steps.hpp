#pragma once

// The square-root steps of one Gaussian. States and outputs number from 1 to 64. Results that
// already have their size cause no allocation.

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/filter/filter.hpp"
#include "host/filter/gate.hpp"

namespace credent {

/// Bit i tells whether entry i of a vector is an angle.
using AngleMask = std::uint64_t;

[[nodiscard]] AngleMask angle_mask(const std::vector<bool>& angles);
[[nodiscard]] inline bool is_angle(AngleMask angles, int i) { return (angles >> i & 1) != 0; }
/// Brings the angles among `values` into (−π, π].
void wrap_angles(AngleMask angles, Eigen::VectorXd& values);

/// x = mean + factor · u, with u standard normal.
struct FactoredGaussian {
  Eigen::VectorXd mean;
  /// Lower triangular with zeros above. Every step leaves a positive diagonal.
  Eigen::MatrixXd factor;
  AngleMask angles = 0;
};

/// Outputs y = mean + spread · u + noise · e, with the u of a state and an independent standard
/// normal e.
struct Linearisation {
  Eigen::VectorXd mean;
  /// Outputs × states.
  Eigen::MatrixXd spread;
  /// Lower triangular, with no negative number on its diagonal. It may be singular or zero.
  Eigen::MatrixXd noise;
  AngleMask angles = 0;
};

/// `spread` = `jacobian` · `factor`, for a lower triangular `factor`.
void spread_of(const Eigen::MatrixXd& jacobian, const Eigen::MatrixXd& factor,
               Eigen::MatrixXd& spread);

/// Turns the lower triangular `factor` into that of factor · factorᵀ + columns · columnsᵀ.
void widen_factor(const Eigen::MatrixXd& columns, Eigen::MatrixXd& factor);

/// Replaces `belief` by the distribution of `next`, which has as many outputs as states. False,
/// with `belief` unchanged, if that is not finite.
[[nodiscard]] bool predict_gaussian(const Linearisation& next, FactoredGaussian& belief);

/// Conditions `belief` on the outputs of `reading` being `measured`, in which NaN marks a missing
/// entry. The outcome is `unexplained` if the likelihood is zero or not a number.
void update_gaussian(const Linearisation& reading, std::span<const double> measured,
                     const Gate& gate, FactoredGaussian& belief, Innovation& innovation);

/// The Rauch-Tung-Striebel step: turns the filtered `belief`, from which `next` was predicted, into
/// the smoothed one, given the smoothed belief one step `later`.
void smooth_gaussian(const Linearisation& next, const FactoredGaussian& later,
                     FactoredGaussian& belief);

/// What a whole residual of some outputs does.
struct Gain {
  /// States × outputs: to the mean.
  Eigen::MatrixXd to_shift;
  /// Lower triangular: it makes the residual standard normal.
  Eigen::MatrixXd to_whitened;
  Eigen::VectorXd deviations;
  /// ln det 2πS of the outputs' covariance S.
  double log_determinant = 0;
};

/// Fills a `gain` of the right sizes for the state whose factor gave `outputs`. False if those
/// depend on each other so much that it would lose digits.
[[nodiscard]] bool find_gain(const Linearisation& outputs, const Eigen::MatrixXd& factor,
                             Gain& gain);

/// An entry of `state` that is NaN is integrated out.
[[nodiscard]] double gaussian_log_density(const FactoredGaussian& belief,
                                          std::span<const double> state);

/// factor · factorᵀ, exactly symmetric. Close to singularity its diagonal is raised by the
/// rounding error, so that it is positive definite as stored. Both matrices are whole columns.
void covariance_of(const Eigen::Ref<const Eigen::MatrixXd>& factor,
                   Eigen::Ref<Eigen::MatrixXd> covariance);
void estimate_of(const FactoredGaussian& belief, Estimate& estimate);

/// The lower triangular factor of a square, possibly singular `covariance`. False, with `factor`
/// unchanged, unless that is finite, symmetric and positive semi-definite but for rounding.
[[nodiscard]] bool factor_of(const Eigen::Ref<const Eigen::MatrixXd>& covariance,
                             Eigen::MatrixXd& factor);

}  // namespace credent
