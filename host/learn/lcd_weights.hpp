#pragma once

#include "host/learn/problem.hpp"
#include "host/mixture/quadrature.hpp"

namespace credent {

/// The kernel widths by which fits are judged, from `b_min` up to `b_max` in the frame. The default
/// `b_max` grows with the dimension, as the distance between rows does.
[[nodiscard]] Quadrature fitting_widths(int dimension, double b_min, std::optional<double> b_max);

/// The regulariser as a quadratic form in the components' weights, up to a factor.
[[nodiscard]] Eigen::MatrixXd roughness_matrix(Context& context, const GaussianMixture& mixture,
                                               Regulariser regulariser);

/// The weights of fixed candidates that minimise the LCD distance to the rows plus λ times a
/// regulariser (Krauthausen's Algorithm 1). Construction runs the kernels, and `solve` the QP.
class LcdWeights {
 public:
  /// Without a regulariser, λ has no effect.
  LcdWeights(AllRows& rows, GaussianMixture candidates, const Quadrature& widths,
             std::optional<Regulariser> regulariser);

  /// The candidates in use, with their weights. λ = 1 weighs the regulariser about as much as the
  /// rows' sampling noise. Each solve starts from the one before.
  [[nodiscard]] Fitted solve(double lambda);

 private:
  GaussianMixture candidates_;
  /// The distance is αᵀ `quadratic_` α − 2 `linear_`ᵀ α, up to a factor and a constant.
  Eigen::MatrixXd quadratic_;
  Eigen::VectorXd linear_;
  Eigen::MatrixXd roughness_;
  Eigen::VectorXd previous_;
};

}  // namespace credent
