#include "host/solve/active_set.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/core/dense.hpp"

namespace credent {
namespace {

using Eigen::Index;

/// A pivot within this multiple of its rounding error marks a candidate that depends on others.
constexpr double dependence_margin = 1000;

/// μ, from the inner products of u and v.
double multiplier(const Eigen::Matrix2d& products) { return -products(0, 1) / products(1, 1); }

}  // namespace

/// Candidates that might join the support. One matrix solve eliminates the support from all of
/// them; a pivoted Cholesky factorisation of what remains then picks those that join.
class ActiveSet::Batch {
 public:
  Batch(const ActiveSet& set, const Indices& pool, const Eigen::VectorXd& gradient)
      : problem_(set.problem_),
        pool_(pool),
        cross_(problem_.curvature(pool, set.support_)),
        schur_(problem_.curvature(pool, pool)),
        columns_(pool.size(), pool.size()),
        residuals_(2, pool.size()),
        products_(set.solved_ * set.solved_.transpose()) {
    set.factor_.forward_solve_rows(cross_);
    dense::add_product(schur_, -1, cross_, cross_.transpose());
    pivots_ = schur_.diagonal();
    residuals_ << -gradient(pool).transpose(), Eigen::RowVectorXd::Ones(std::ssize(pool));
    for (const int row : {0, 1}) {
      Eigen::VectorXd known = Eigen::VectorXd::Zero(cross_.rows());
      dense::add_columns(known, cross_, set.solved_.row(row).transpose());
      residuals_.row(row) -= known;
    }
  }

  /// Takes, in their order, those that are independent of all before them.
  void take_independent() {
    for (Index i = 0; i < std::ssize(pool_); ++i) {
      if (cross_.cols() + taken() == 0 || independent(i)) take(i);
    }
  }

  /// Takes them in order of how far each would lower the objective. A dependent one can only be
  /// exchanged for another, and would spoil the pivots after it, so it ends the batch.
  void take_helpful(double min_slope) {
    while (const std::optional<Index> best = most_helpful(min_slope)) {
      const bool last = !independent(*best);
      take(*best);
      if (last) return;
    }
  }

  [[nodiscard]] Index taken() const { return std::ssize(taken_); }

  [[nodiscard]] Indices candidates() const {
    Indices result;
    for (const Index i : taken_) result.push_back(pool_[i]);
    return result;
  }

  /// The new rows of L.
  [[nodiscard]] Eigen::MatrixXd factor_rows() const {
    Eigen::MatrixXd rows(taken(), cross_.cols() + taken());
    rows.leftCols(cross_.cols()) = cross_(taken_, Eigen::all);
    rows.rightCols(taken()) = columns_(taken_, Eigen::seqN(0, taken()));
    return rows;
  }

  /// The new entries of u and v.
  [[nodiscard]] Eigen::Matrix2Xd solved() const { return solved_; }

 private:
  [[nodiscard]] double noise(Index i) const { return problem_.curvature_noise(pool_[i]); }
  [[nodiscard]] bool independent(Index i) const {
    return pivots_[i] > dependence_margin * noise(i);
  }
  /// Raising a pivot only shortens steps. For a dependent candidate the step is still so long that
  /// another reaches zero first, which is the exchange of the simplex method.
  [[nodiscard]] double pivot(Index i) const { return std::max(std::abs(pivots_[i]), noise(i)); }

  [[nodiscard]] std::optional<Index> most_helpful(double min_slope) const {
    const double mu = multiplier(products_);
    std::optional<Index> best;
    double best_gain = 0;
    for (Index i = 0; i < std::ssize(pool_); ++i) {
      const double slope = residuals_(0, i) + mu * residuals_(1, i);
      if (slope <= min_slope) continue;
      const double curvature = pivot(i) + residuals_(1, i) * residuals_(1, i) / products_(1, 1);
      if (const double gain = slope * (slope / curvature); gain > best_gain) {
        best = i;
        best_gain = gain;
      }
    }
    return best;
  }

  void take(Index i) {
    const double root = std::sqrt(pivot(i));
    auto column = columns_.col(taken());
    column = schur_.col(i);
    dense::add_columns(column, columns_, -columns_.row(i).head(taken()).transpose());
    column *= 1 / root;
    for (const Index earlier : taken_) column[earlier] = 0;
    column[i] = root;
    const Eigen::Vector2d entry = residuals_.col(i) / root;
    pivots_ -= column.cwiseAbs2();
    residuals_.noalias() -= entry * column.transpose();
    products_.noalias() += entry * entry.transpose();
    solved_.conservativeResize(Eigen::NoChange, taken() + 1);
    solved_.col(taken()) = entry;
    taken_.push_back(i);
    // With no residual, now or after later eliminations, it is never taken again.
    residuals_.col(i).setZero();
  }

  const SimplexProblem& problem_;
  Indices pool_;
  /// (L⁻¹ A[support, pool])ᵀ.
  Eigen::MatrixXd cross_;
  /// A[pool, pool] with the support eliminated.
  Eigen::MatrixXd schur_;
  /// Its diagonal with the taken candidates eliminated too.
  Eigen::VectorXd pivots_;
  /// The factor's column for each taken candidate, over the pool.
  Eigen::MatrixXd columns_;
  /// −g and 1 over the pool, after the same elimination.
  Eigen::Matrix2Xd residuals_;
  /// Inner products of u and v, new entries included.
  Eigen::Matrix2d products_;
  Eigen::Matrix2Xd solved_;
  Indices taken_;
};

ActiveSet::ActiveSet(const SimplexProblem& problem, const Eigen::VectorXd& shares)
    : problem_(problem), factor_(problem.size()) {
  Indices used;
  for (Index i = 0; i < shares.size(); ++i) {
    if (shares[i] > 0) used.push_back(i);
  }
  // Small shares leave soonest, and removal is cheapest at the end of the factor.
  std::ranges::stable_sort(used, [&](Index a, Index b) { return shares[a] > shares[b]; });
  constexpr Index batch_size = 32;
  const Eigen::VectorXd no_gradient = Eigen::VectorXd::Zero(problem.size());
  for (auto next = used.begin(); next != used.end();) {
    const auto end = next + std::min(batch_size, used.end() - next);
    Batch batch(*this, {next, end}, no_gradient);
    batch.take_independent();
    admit(batch);
    next = end;
  }
  shares_ = shares(support_);
  shares_ /= shares_.sum();
}

Index ActiveSet::improve(const Eigen::VectorXd& gradient, const Indices& pool, double min_slope) {
  solved_.row(0) = factor_.forward_solve(-gradient(support_));
  Batch batch(*this, pool, gradient);
  batch.take_helpful(min_slope);
  admit(batch);
  descend();
  return batch.taken();
}

void ActiveSet::admit(const Batch& batch) {
  factor_.append(batch.factor_rows());
  for (const Index candidate : batch.candidates()) support_.push_back(candidate);
  shares_.conservativeResizeLike(Eigen::VectorXd::Zero(factor_.size()));
  solved_.conservativeResize(Eigen::NoChange, factor_.size());
  solved_.rightCols(batch.taken()) = batch.solved();
}

void ActiveSet::descend() {
  while (shares_.size() > 1) {
    solved_.row(0) += multiplier(solved_ * solved_.transpose()) * solved_.row(1);
    const Eigen::VectorXd step = factor_.back_solve(solved_.row(0));
    double length = 1;
    std::optional<Index> blocking;
    for (Index i = 0; i < step.size(); ++i) {
      if (shares_[i] + length * step[i] < 0) {
        length = -shares_[i] / step[i];
        blocking = i;
      }
    }
    shares_ = (shares_ + length * step).cwiseMax(0);
    if (!blocking) break;
    solved_.row(0) *= 1 - length;
    remove(*blocking);
  }
  shares_ /= shares_.sum();
}

void ActiveSet::remove(Index position) {
  factor_.remove(position, solved_);
  support_.erase(support_.begin() + position);
  std::shift_left(shares_.begin() + position, shares_.end(), 1);
  shares_.conservativeResize(factor_.size());
}

}  // namespace credent
