// Each residual r gets a slack ξ with ξ ≥ 0, ξ + ε − r ≥ 0 and ξ + ε + r ≥ 0. Newton's equations
// are solved for the slacks by hand, which leaves one Cholesky factorisation per iteration, shared
// by Mehrotra's predictor and corrector.

#include "credent/solve/insensitive_qp.hpp"

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/core/dense.hpp"

namespace credent {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The quantities that must stay positive, end to end: α, ξ, ξ + ε − r and ξ + ε + r. Each has a
/// multiplier.
struct PrimalDual {
  ArrayXd primal;
  ArrayXd dual;

  [[nodiscard]] double gap() const { return (primal * dual).sum(); }
  [[nodiscard]] PrimalDual moved(double length, const PrimalDual& step) const {
    return {primal + length * step.primal, dual + length * step.dual};
  }
  /// How much of `step`, at most all, keeps everything positive.
  [[nodiscard]] double room(const PrimalDual& step) const {
    return 1 / std::max({1.0, (-step.primal / primal).maxCoeff(), (-step.dual / dual).maxCoeff()});
  }
};

/// The problem in shares of the mass, which sum to one.
struct Shares {
  MatrixXd quadratic;
  VectorXd linear;
  MatrixXd design;
};

class NewtonSystem {
 public:
  NewtonSystem(const Shares& problem, const PrimalDual& point)
      : problem_(problem),
        point_(point),
        n_(problem.design.cols()),
        m_(problem.design.rows()),
        ratios_(point.dual / point.primal),
        total_(part(ratios_, 0) + part(ratios_, 1) + part(ratios_, 2)),
        tilt_(part(ratios_, 1) - part(ratios_, 2)) {
    const ArrayXd curvature = (4 * part(ratios_, 1) * part(ratios_, 2) +
                               part(ratios_, 0) * (part(ratios_, 1) + part(ratios_, 2))) /
                              total_;
    const MatrixXd scaled = problem.design.transpose() * curvature.sqrt().matrix().asDiagonal();
    factor_ = 2 * problem.quadratic;
    dense::add_square(factor_, 1, scaled);
    // The margin keeps a singular matrix definite through rounding.
    factor_.diagonal() = (1 + 1e-13) * factor_.diagonal() + ratios_.head(n_).matrix();
    solvable_ = dense::factorise(factor_);
    if (solvable_) along_mass_ = solve(VectorXd::Ones(n_));
  }

  [[nodiscard]] bool solvable() const { return solvable_; }

  /// The step towards the point at which each quantity times its multiplier is as in `products`.
  [[nodiscard]] PrimalDual step(const ArrayXd& products) const {
    const ArrayXd aim = products / point_.primal;
    const ArrayXd excess =
        (part(aim, 0) + part(aim, 1) + part(aim, 2) - 1.0 / static_cast<double>(m_)) / total_;
    const VectorXd pull = part(aim, 1) - part(aim, 2) - tilt_ * excess;
    const VectorXd shares = point_.primal.head(n_);
    VectorXd change = solve(2 * (problem_.linear - problem_.quadratic * shares) +
                            aim.head(n_).matrix() - problem_.design.transpose() * pull);
    change -= along_mass_ * (change.sum() / along_mass_.sum());
    const ArrayXd residuals = problem_.design * change;
    const ArrayXd slacks = excess + tilt_ * residuals / total_;
    PrimalDual result{ArrayXd(n_ + 3 * m_), {}};
    result.primal << change, slacks, slacks - residuals, slacks + residuals;
    result.dual = aim - ratios_ * result.primal - point_.dual;
    return result;
  }

 private:
  [[nodiscard]] VectorXd solve(const VectorXd& b) const {
    return dense::back_solve(factor_, dense::forward_solve(factor_, b));
  }
  [[nodiscard]] ArrayXd part(const ArrayXd& all, Index which) const {
    return all.segment(n_ + which * m_, m_);
  }

  const Shares& problem_;
  const PrimalDual& point_;
  Index n_;
  Index m_;
  ArrayXd ratios_;
  ArrayXd total_;
  ArrayXd tilt_;
  MatrixXd factor_;
  bool solvable_;
  VectorXd along_mass_;
};

void check(const MatrixXd& quadratic, const VectorXd& linear, const VectorXd& masses,
           const InsensitiveLoss& loss) {
  const Index n = masses.size();
  if (n == 0 || quadratic.rows() != n || quadratic.cols() != n || linear.size() != n ||
      loss.design.cols() != n || loss.design.rows() != loss.targets.size() ||
      loss.targets.size() == 0) {
    throw InvalidArgument("the sizes of the insensitive QP must agree, and none may be zero");
  }
  if (!quadratic.allFinite() || !linear.allFinite() || !masses.allFinite() ||
      !loss.design.allFinite() || !loss.targets.allFinite() || !std::isfinite(loss.epsilon) ||
      masses.minCoeff() <= 0 || loss.epsilon < 0) {
    throw InvalidArgument(
        "the insensitive QP needs finite values, positive masses and no negative epsilon");
  }
}

}  // namespace

SimplexQpResult solve_insensitive_qp(const MatrixXd& quadratic, const VectorXd& linear,
                                     const VectorXd& masses, const InsensitiveLoss& loss) {
  check(quadratic, linear, masses, loss);
  const Index n = masses.size();
  const Index m = loss.targets.size();
  const VectorXd inverse = masses.cwiseInverse();
  const Shares problem{inverse.asDiagonal() * quadratic * inverse.asDiagonal(),
                       linear.cwiseProduct(inverse), loss.design * inverse.asDiagonal()};

  // The start satisfies every equation but those of the multipliers' balance with the slope.
  const VectorXd even = VectorXd::Constant(n, 1.0 / static_cast<double>(n));
  const ArrayXd residuals = problem.design * even - loss.targets;
  const ArrayXd slacks = residuals.abs() + 0.1;
  const ArrayXd slope = 2 * (problem.quadratic * even - problem.linear);
  PrimalDual point{ArrayXd(n + 3 * m),
                   ArrayXd::Constant(n + 3 * m, 1.0 / static_cast<double>(3 * m))};
  point.primal << even, slacks, slacks + loss.epsilon - residuals,
      slacks + loss.epsilon + residuals;
  point.dual.head(n) = slope - slope.minCoeff() + 0.1 + slope.abs().mean();

  constexpr int max_iterations = 100;
  const double tolerance = 1e-9 * point.gap();
  SimplexQpSummary summary;
  for (; point.gap() > tolerance; ++summary.iterations) {
    const NewtonSystem system(problem, point);
    if (summary.iterations == max_iterations || !system.solvable()) {
      summary.stop_reason = system.solvable() ? StopReason::out_of_budget : StopReason::failed;
      break;
    }
    const PrimalDual predictor = system.step(ArrayXd::Zero(n + 3 * m));
    const double kept = point.moved(point.room(predictor), predictor).gap() / point.gap();
    const double centre = std::pow(kept, 3) * point.gap() / static_cast<double>(n + 3 * m);
    const PrimalDual step = system.step(centre - predictor.primal * predictor.dual);
    point = point.moved(0.99 * point.room(step), step);
  }
  const VectorXd shares = point.primal.head(n);
  summary.gap = point.gap();
  summary.objective =
      shares.dot(problem.quadratic * shares - 2 * problem.linear) +
      ((problem.design * shares - loss.targets).array().abs() - loss.epsilon).max(0).mean();
  return {shares.cwiseProduct(inverse), summary};
}

}  // namespace credent
