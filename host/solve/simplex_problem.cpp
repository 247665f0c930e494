#include "host/solve/simplex_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "credent/core/error.hpp"
#include "host/core/dense.hpp"

namespace credent {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

void check_finite(const Eigen::VectorXd& values) {
  if (!values.allFinite()) throw InvalidArgument("the weight QP holds a value that is not finite");
}

Eigen::VectorXd or_constant(const Eigen::VectorXd& values, Eigen::Index size, double constant,
                            const char* name) {
  if (values.size() == 0) return Eigen::VectorXd::Constant(size, constant);
  if (values.size() != size) {
    throw InvalidArgument(
        fmt::format("the weight QP has {} candidates but {} {}", size, values.size(), name));
  }
  check_finite(values);
  return values;
}

}  // namespace

SimplexProblem::SimplexProblem(const Eigen::Ref<const Eigen::MatrixXd>& quadratic,
                               const Eigen::VectorXd& linear, const Eigen::VectorXd& masses)
    : quadratic_(quadratic) {
  const Eigen::Index count = quadratic.rows();
  if (count == 0 || quadratic.cols() != count) {
    throw InvalidArgument(
        fmt::format("the weight QP needs a square matrix with at least one row; "
                    "got {} by {}",
                    count, quadratic.cols()));
  }
  const Eigen::VectorXd all_masses = or_constant(masses, count, 1, "masses");
  if (all_masses.minCoeff() <= 0) throw InvalidArgument("the weight QP needs positive masses");
  inverse_masses_ = all_masses.cwiseInverse();
  linear_ = or_constant(linear, count, 0, "linear terms").cwiseProduct(inverse_masses_);
  diagonal_ = quadratic.diagonal().cwiseProduct(inverse_masses_.cwiseAbs2());
  check_finite(diagonal_);

  (diagonal_ - 2 * linear_).minCoeff(&best_vertex_);
  const Eigen::VectorXd slopes = gradient({best_vertex_}, Eigen::VectorXd::Ones(1));
  scale_ = slopes[best_vertex_] - slopes.minCoeff();
  centring_ = quadratic.col(best_vertex_).cwiseProduct(inverse_masses_).array() *
                  inverse_masses_[best_vertex_] -
              diagonal_[best_vertex_] / 2;
}

Eigen::VectorXd SimplexProblem::gradient(const Indices& support,
                                         const Eigen::VectorXd& shares) const {
  const Eigen::VectorXd weights = shares.cwiseProduct(inverse_masses_(support));
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(size());
  dense::add_columns(sum, quadratic_, weights, support);
  check_finite(sum);
  return sum.cwiseProduct(inverse_masses_) - linear_;
}

double SimplexProblem::linear_term(const Indices& support, const Eigen::VectorXd& shares) const {
  return shares.dot(linear_(support));
}

Eigen::MatrixXd SimplexProblem::curvature(const Indices& rows, const Indices& columns) const {
  Eigen::MatrixXd block(rows.size(), columns.size());
  // A few rows at a time, which fill whole cache lines of the block.
  constexpr Eigen::Index together = 8;
  for (Eigen::Index first = 0; first < block.rows(); first += together) {
    const Eigen::Index count = std::min(together, block.rows() - first);
    const double* entries[together];
    double factors[together];
    double centres[together];
    for (Eigen::Index row = 0; row < count; ++row) {
      entries[row] = quadratic_.col(rows[first + row]).data();
      factors[row] = inverse_masses_[rows[first + row]];
      centres[row] = centring_[rows[first + row]];
    }
    for (Eigen::Index column = 0; column < block.cols(); ++column) {
      const Eigen::Index j = columns[column];
      const double factor = inverse_masses_[j];
      const double centre = centring_[j];
      double* __restrict out = &block(first, column);
      for (Eigen::Index row = 0; row < count; ++row) {
        out[row] = entries[row][j] * factors[row] * factor - (centres[row] + centre) + scale_;
      }
    }
  }
  return block;
}

double SimplexProblem::curvature_noise(Eigen::Index candidate) const {
  return 16 * epsilon *
         (std::abs(diagonal_[candidate]) + 2 * std::abs(centring_[candidate]) + scale_);
}

double SimplexProblem::smallest_resolved_slope() const {
  const double noise =
      16 * epsilon * (diagonal_.cwiseAbs() + centring_.cwiseAbs() + linear_.cwiseAbs()).maxCoeff();
  // Following a slope s under a curvature of about the scale gains s² / scale.
  return std::max(noise, std::sqrt(noise) * std::sqrt(scale_));
}

}  // namespace credent
