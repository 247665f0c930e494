#pragma once

#include <Eigen/Core>

#include "credent/solve/minimise.hpp"

namespace credent {

/// L-BFGS from the origin, with the loop left to the caller, so that many minimisations can share
/// each kernel launch. `minimise` cannot do that, since its library owns the loop. A step allocates
/// nothing.
class StepwiseMinimiser {
 public:
  StepwiseMinimiser(Eigen::Index size, const MinimiseOptions& options);

  [[nodiscard]] bool done() const { return done_; }
  /// Where to evaluate next.
  [[nodiscard]] const Eigen::VectorXd& trial() const { return trial_; }
  /// Takes the value and gradient at `trial`. If either is not finite, the search retreats.
  void advance(double value, const Eigen::VectorXd& gradient);

  /// The end of the last line search, whose value is the summary's.
  [[nodiscard]] const Eigen::VectorXd& x() const { return x_; }
  [[nodiscard]] const MinimiseSummary& summary() const { return summary_; }

 private:
  void accept(double value, const Eigen::VectorXd& gradient);
  void start_line();
  /// The two loops of L-BFGS, which give the direction.
  void apply_history();
  void stop(StopReason reason);

  MinimiseOptions options_;
  MinimiseSummary summary_;
  bool done_ = false;
  int stalls_ = 0;
  Eigen::VectorXd x_;
  Eigen::VectorXd gradient_;
  Eigen::VectorXd trial_;

  /// A ring of past changes in x and in the gradient, of which there have been `updates_`. Zeros
  /// fill each up to whole registers.
  Eigen::MatrixXd moves_;
  Eigen::MatrixXd turns_;
  Eigen::VectorXd inverse_curvatures_;
  Eigen::VectorXd shares_;
  Eigen::VectorXd padded_direction_;
  double inverse_hessian_scale_ = 1;
  int updates_ = 0;

  /// The line search, whose step lies between one that was too short and one that was too long.
  Eigen::VectorXd direction_;
  double slope_ = 0;
  double step_ = 0;
  double too_short_ = 0;
  double too_long_ = 0;
  int trials_ = 0;
};

}  // namespace credent
