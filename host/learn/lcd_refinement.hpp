#pragma once

#include "host/learn/mixture_parameters.hpp"
#include "host/learn/problem.hpp"
#include "host/mixture/quadrature.hpp"

namespace credent {

/// The LCD distance to the rows as a smooth function of all of a mixture's parameters.
class LcdObjective {
 public:
  LcdObjective(const Sample& sample, const GaussianMixture& start, Quadrature widths);

  [[nodiscard]] Eigen::Index size() const { return parameters_.size(); }
  /// Raised to the floor.
  [[nodiscard]] GaussianMixture mixture(const Eigen::VectorXd& parameters) const;
  /// Up to a factor and a constant. Infinite far from the start, where the parameters overflow.
  double operator()(const Eigen::VectorXd& parameters, Eigen::VectorXd& gradient) const;

 private:
  const Sample& sample_;
  MixtureParameters parameters_;
  Quadrature widths_;
};

/// The minimum-distance estimator of Krauthausen's appendix A.3, by L-BFGS from `start`.
[[nodiscard]] Fitted refine_lcd(const Sample& sample, const GaussianMixture& start,
                                const Quadrature& widths, int max_iterations);

}  // namespace credent
