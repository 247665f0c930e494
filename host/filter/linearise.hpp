#pragma once

#include <Eigen/Core>
#include <optional>

#include "host/filter/gaussian_steps.hpp"
#include "host/filter/relation.hpp"

namespace credent {

/// Nothing for a relation that derivatives describe exactly.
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
  [[nodiscard]] const std::optional<SigmaPoints>& sigma_points() const { return sigma_points_; }
  /// `Evaluator::outside_training` at the mean, with the values of the last call.
  [[nodiscard]] bool outside_training(const FactoredGaussian& belief) {
    return evaluator_.outside_training(belief.mean.data());
  }

 private:
  void by_derivatives(const FactoredGaussian& belief, bool new_values);
  /// With points `reach` deviations from the mean; `excess` is β − α². False if the relation is
  /// undefined at one of them.
  bool by_sigma_points(const FactoredGaussian& belief, double reach, double excess);
  /// The outputs `step` deviations along column `column` of the factor, less those at the mean.
  void change_along(const FactoredGaussian& belief, int column, double step,
                    Eigen::VectorXd& change);
  void add_noise(const double* state, double weight);

  Evaluator evaluator_;
  std::optional<SigmaPoints> sigma_points_;
  bool linear_;
  bool noise_depends_on_state_;
  bool first_call_ = true;
  Linearisation result_;
  Eigen::MatrixXd jacobian_;

  // Of the unscented transform.
  Eigen::VectorXd point_, centre_, ahead_, behind_;
  Eigen::MatrixXd tangent_, bends_, weighted_noise_;
};

}  // namespace credent
