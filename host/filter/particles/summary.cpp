#include "host/filter/particles/summary.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/filter/gaussian_steps.hpp"
#include "kernels/args/particles.hpp"

namespace credent {

ParticleSummary::ParticleSummary(int dimension)
    : estimate{Eigen::VectorXd::Zero(dimension), Eigen::MatrixXd::Zero(dimension, dimension)},
      offset(Eigen::VectorXd::Zero(dimension)) {}

void ParticleSummary::read(const double* totals, const Eigen::VectorXd& origin,
                           std::uint64_t angles, const float* centres) {
  using Fields = kernels::WeightFields;
  const Fields at{static_cast<int>(offset.size())};
  const double weight = totals[Fields::weight];
  log_heaviest = totals[Fields::peak];
  log_weight = log_heaviest + std::log(weight);
  effective_size = weight * weight / totals[Fields::square];
  rough = false;

  // Of the plain mean from the pivot, and from the circular mean.
  double lead[max_states];
  double excess[max_states];
  const double share = 1 / weight;
  for (int i = 0; i < at.dimension; ++i) {
    lead[i] = totals[at.first(i)] * share;
    const double plain = totals[Fields::pivot(i)] + lead[i];
    const bool angle = (angles >> i & 1) != 0;
    const double mean = angle ? std::atan2(totals[at.sine(i)], totals[at.cosine(i)]) : plain;
    excess[i] = plain - mean;
    offset[i] = mean + (angle && centres != nullptr ? centres[i] : 0);
    estimate.mean[i] = origin[i] + offset[i];
    for (int j = 0; j <= i; ++j) {
      estimate.covariance(i, j) = estimate.covariance(j, i) =
          totals[at.second(i, j)] * share - lead[i] * lead[j] + excess[i] * excess[j];
    }
    // The sums are float32, so a cloud on a line could otherwise come out indefinite.
    double& variance = estimate.covariance(i, i);
    variance = std::max(variance, 0.0) + 0x1p-21 * at.dimension * totals[at.second(i, i)] * share;
    rough = rough || (angle && std::abs(mean) > 0.02 &&
                      std::abs(mean) + 6 * std::sqrt(variance) > std::numbers::pi);
  }
  if (angles != 0) wrap_angles(angles, estimate.mean);
}

ParticleSmoothing::ParticleSmoothing(int dimension)
    : shrink(dimension, dimension), spread(dimension, dimension) {}

void ParticleSmoothing::choose(const Eigen::MatrixXd& covariance, const Eigen::VectorXd& quantum) {
  using OnStack = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, max_states, max_states>;
  constexpr double most_share = 0.1;
  const auto d = static_cast<int>(covariance.rows());

  // In units of the quanta, the kernel is the identity. A quantum beyond √d deviations is narrowed
  // in every direction anyway.
  double unit[max_states];
  for (int i = 0; i < d; ++i) {
    unit[i] = covariance(i, i) > 0 ? std::sqrt(d * covariance(i, i)) : 1;
    if (quantum.size() > 0) unit[i] = std::min(unit[i], quantum[quantum.size() == 1 ? 0 : i]);
  }
  OnStack scaled(d, d);
  for (int j = 0; j < d; ++j) {
    for (int i = 0; i < d; ++i) scaled(i, j) = covariance(i, j) / (unit[i] * unit[j]);
  }
  const Eigen::SelfAdjointEigenSolver<OnStack> axes(scaled);

  shrink.setZero();
  spread.setZero();
  for (int k = 0; k < d; ++k) {
    const double variance = std::max(axes.eigenvalues()[k], 0.0);
    const double share = variance * most_share > 1 ? 1 / variance : most_share;
    const double kept = std::sqrt(1 - share);
    const double added = std::sqrt(share * variance);
    for (int j = 0; j < d; ++j) {
      for (int i = 0; i < d; ++i) {
        const double along = unit[i] * axes.eigenvectors()(i, k) * axes.eigenvectors()(j, k);
        shrink(i, j) += along * kept / unit[j];
        spread(i, j) += along * added;
      }
    }
  }
}

}  // namespace credent
