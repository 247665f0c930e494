#pragma once

#include "host/learn/mixture_parameters.hpp"
#include "host/learn/problem.hpp"

namespace credent {

/// The negative conditional log-likelihood of the rows, plus a pull towards the start that is as
/// strong as `anchor` rows in each component. A fixed background takes part.
class ConditionalObjective {
 public:
  ConditionalObjective(AllRows& rows, const GaussianMixture& start, double anchor);

  [[nodiscard]] const MixtureParameters& parameters() const { return parameters_; }
  /// Infinite far from the start.
  double operator()(const Eigen::VectorXd& at, Eigen::VectorXd& gradient) const;

 private:
  AllRows& rows_;
  MixtureParameters parameters_;
  GaussianMixture background_;
  /// The pull's curvature along each parameter.
  Eigen::VectorXd stiffness_;
};

/// Takes at most `steps` of L-BFGS on that objective. EM spends a mixture's freedom on the inputs'
/// own density as well; this spends all of it on predicting the outputs.
[[nodiscard]] Fitted refine_conditional(AllRows& rows, const GaussianMixture& start, double anchor,
                                        int steps);

}  // namespace credent
