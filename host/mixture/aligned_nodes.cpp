#include "host/mixture/aligned_nodes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace credent {
namespace {

constexpr int most_nodes = 16384;

/// Appends the grid points that lie within √`room` of the origin, given those before `axis`. False
/// when there are too many.
bool add_grid(const Eigen::VectorXd& spacings, Eigen::VectorXd& z, int axis, double room,
              std::vector<double>& nodes) {
  if (axis == z.size()) {
    nodes.insert(nodes.end(), z.begin(), z.end());
    return std::ssize(nodes) <= most_nodes * z.size();
  }
  const double reach = std::floor(std::sqrt(std::max(room, 0.0)) / spacings[axis]);
  if (!(reach < most_nodes)) return false;
  for (auto n = static_cast<int>(-reach); n <= reach; ++n) {
    z[axis] = n * spacings[axis];
    if (!add_grid(spacings, z, axis + 1, room - z[axis] * z[axis], nodes)) return false;
  }
  return true;
}

/// Evenly spread standard normal points in pairs ±z: a Kronecker sequence through Box-Muller.
Eigen::MatrixXd scattered_normals(int dimension) {
  const int pairs = (dimension + 1) / 2;
  double root = 2;  // of x^(2 · pairs + 1) = x + 1
  for (int i = 0; i < 40; ++i) root = std::pow(1 + root, 1.0 / (2 * pairs + 1));
  Eigen::MatrixXd z(2 * pairs, most_nodes);
  for (int i = 0; i < 2 * pairs; i += 2) {
    const double radial = std::pow(root, -1 - i);
    for (int n = 0; n < most_nodes / 2; ++n) {
      const double radius = std::sqrt(-2 * std::log1p(-std::fmod(0.5 + n * radial, 1)));
      const double angle = 2 * std::numbers::pi * n * radial / root;
      z(i, n) = radius * std::cos(angle);
      z(i + 1, n) = radius * std::sin(angle);
    }
  }
  z.rightCols(most_nodes / 2) = -z.leftCols(most_nodes / 2);
  return z.topRows(dimension);
}

}  // namespace

// With λ the least eigenvalue of the correlation matrix, each node takes λ of every variance, and
// the offsets B z, z standard normal, supply the rest.
AlignedNodes aligned_nodes(const Eigen::MatrixXd& covariance) {
  const auto d = static_cast<int>(covariance.rows());
  const Eigen::VectorXd deviations = covariance.diagonal().cwiseSqrt();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(
      covariance.cwiseQuotient(deviations * deviations.transpose()));
  const double least = std::max(axes.eigenvalues()[0], 1e-16);
  const auto rank = static_cast<int>((axes.eigenvalues().array() > least + 1e-12).count());
  AlignedNodes result{least * covariance.diagonal(), Eigen::MatrixXd::Zero(d, 1),
                      Eigen::VectorXd::Ones(1)};
  if (rank == 0) return result;

  // The trapezoid rule errs by 2 exp(−2π² / h²), for a spacing of h deviations of the integrand.
  const Eigen::ArrayXd values = axes.eigenvalues().tail(rank);
  const Eigen::VectorXd spacings = 0.94 * (least / values).sqrt();
  std::vector<double> grid;
  Eigen::VectorXd point(rank);
  Eigen::MatrixXd z;
  if (add_grid(spacings, point, 0, 41 + 4 * rank, grid)) {
    z = Eigen::MatrixXd::Map(grid.data(), rank, std::ssize(grid) / rank);
    result.weights = (-0.5 * z.colwise().squaredNorm().array()).exp();
  } else {
    z = scattered_normals(rank).colwise().reverse();
    result.weights = Eigen::VectorXd::Ones(z.cols());
  }
  result.weights /= result.weights.sum();
  const Eigen::MatrixXd spread = deviations.asDiagonal() * axes.eigenvectors().rightCols(rank) *
                                 (values - least).sqrt().matrix().asDiagonal();
  result.offsets = spread * z;
  return result;
}

}  // namespace credent
