#pragma once

#include <Eigen/Core>
#include <optional>

#include "host/filter/gaussian_steps.hpp"
#include "host/filter/relation.hpp"

namespace credent {

/// Nothing for a relation that derivatives describe exactly. Throws InvalidArgument if the points
/// are out of range.
[[nodiscard]] std::optional<SigmaPoints> points_unless_linear(const Relation& relation,
                                                              const SigmaPoints& sigma_points);

/// Describes a relation near a Gaussian belief, without allocating.
class Lineariser {
 public:
  /// By derivatives at the mean, or with `sigma_points` by the unscented transform. Throws
  /// InvalidArgument if those are out of range.
  explicit Lineariser(const Relation& relation,
                      const std::optional<SigmaPoints>& sigma_points = {});

  /// Valid until the next call. It holds NaN where the relation is undefined.
  [[nodiscard]] const Linearisation& near(const FactoredGaussian& belief, const double* values);
  /// The outputs' mean at one state, likewise.
  [[nodiscard]] const Eigen::VectorXd& at(const Eigen::VectorXd& state, const double* values) {
    take(values);
    return evaluator_.mean(state.data());
  }
  /// `Evaluator::outside_training` at the mean.
  [[nodiscard]] bool outside_training(const FactoredGaussian& belief, const double* values) {
    if (!learned_) return false;
    take(values);
    return evaluator_.outside_training(belief.mean.data());
  }

 private:
  void take(const double* values) { noise_is_stale_ |= evaluator_.set_values(values); }
  void by_derivatives(const FactoredGaussian& belief);
  /// With points `reach` deviations from the mean; `excess` is β − α². False if the relation is
  /// undefined at one of them.
  bool by_sigma_points(const FactoredGaussian& belief, double reach, double excess);
  /// Finds the images of the points, and averages the noise over them.
  void evaluate(const FactoredGaussian& belief, double reach);

  Evaluator evaluator_;
  std::optional<SigmaPoints> sigma_points_;
  bool learned_;
  bool noise_depends_on_state_;
  bool noise_is_stale_ = true;
  Linearisation result_;

  // Of the unscented transform.
  /// In rows: the mean, the points ahead of it along each column of the factor, and those behind.
  Eigen::MatrixXd points_, images_;
  Eigen::VectorXd point_;
  Eigen::MatrixXd tangent_, bends_, weighted_noise_;
};

}  // namespace credent
