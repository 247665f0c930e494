#pragma once

// Models and priors given as matrices, checked and factored. All checks throw InvalidArgument.

#include <Eigen/Core>
#include <string_view>
#include <vector>

#include "credent/filter/kalman.hpp"
#include "host/filter/gaussian_steps.hpp"

namespace credent {

void check_shape(std::string_view name, const Eigen::Ref<const Eigen::MatrixXd>& matrix,
                 Eigen::Index rows, Eigen::Index columns);
/// Also that it is finite.
void check_matrix(std::string_view name, const Eigen::Ref<const Eigen::MatrixXd>& matrix,
                  Eigen::Index rows, Eigen::Index columns);

[[nodiscard]] FactoredGaussian factored_prior(const Estimate& prior, int states, AngleMask angles);

/// Outputs = matrix · x + noise.
struct LinearRelation {
  Eigen::MatrixXd matrix;
  /// Its noise and angles are those of the relation; `near` fills in the rest.
  Linearisation outputs;

  const Linearisation& near(const FactoredGaussian& belief);
  /// Fills in only the mean of `outputs`.
  Eigen::VectorXd& at(const Eigen::VectorXd& state);
};

struct FactoredModel {
  explicit FactoredModel(const LinearModel& model);

  void set_transition(const Eigen::Ref<const Eigen::MatrixXd>& matrix,
                      const Eigen::Ref<const Eigen::MatrixXd>& covariance);
  void set_observation(const Eigen::Ref<const Eigen::MatrixXd>& matrix,
                       const Eigen::Ref<const Eigen::MatrixXd>& covariance,
                       const std::vector<int>& angles);

  [[nodiscard]] int measured() const { return static_cast<int>(observation.matrix.rows()); }
  [[nodiscard]] int controls() const { return static_cast<int>(control.cols()); }

  int states;
  LinearRelation transition;
  LinearRelation observation;
  /// States × controls.
  Eigen::MatrixXd control;
};

}  // namespace credent
