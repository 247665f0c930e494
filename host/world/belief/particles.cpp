// Between particles and mixtures.

#include <bit>
#include <cstdint>
#include <numbers>

#include "host/filter/particles/cells.hpp"
#include "host/learn/random.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent::beliefs {
namespace {

/// A stream that follows from a belief, so that equal beliefs have equal futures.
Random random_of(const Belief& belief) {
  std::uint64_t seed = 0;
  for (int k = 0; k < belief.size(); ++k) {
    // Adding zero drops the sign of a zero, as JSON does.
    for (const double x : belief.mean(k))
      seed = scramble(seed + std::bit_cast<std::uint64_t>(x + 0.0));
  }
  return {seed, 0};
}

Eigen::MatrixXd standard_normals(Random& random, Eigen::Index rows, Eigen::Index columns) {
  Eigen::MatrixXd normals(rows, columns);
  for (Eigen::Index i = 0; i < normals.size(); ++i) {
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
    normals(i) = radius * std::cos(2 * std::numbers::pi * random.uniform());
  }
  return normals;
}

}  // namespace

Belief smoothed(const Belief& belief, int cells) {
  if (belief.kind() != BeliefKind::particles) return belief;
  const int d = belief.dimension();
  Eigen::VectorXd weights(belief.size());
  for (int k = 0; k < belief.size(); ++k) weights[k] = belief.weight(k);
  const PointSet points(components_in(belief).means, weights);
  const Eigen::VectorXd variances = points.covariance().diagonal();
  const auto supported = static_cast<int>(1 / weights.squaredNorm() / (4 * (d + 1)));
  const std::vector<ParticleCell> groups =
      cut_into_cells(points, variances, std::clamp(supported, 1, cells));

  // Each cell takes half its covariance from the mean over all, which leaves the moments as they
  // are and gives a lone particle a width. Particles can also lie in a subspace, or in one point.
  Eigen::MatrixXd common = Eigen::MatrixXd::Zero(d, d);
  for (const ParticleCell& cell : groups) common += cell.weight * cell.covariance;
  common.diagonal().array() +=
      1e-9 * variances.array() + 1e-20 * points.mean().array().square() + 1e-40;
  const auto count = std::ssize(groups);
  Components parts{Eigen::VectorXd(count), Eigen::MatrixXd(count, d),
                   Eigen::MatrixXd(d, count * d)};
  for (int k = 0; k < count; ++k) {
    parts.log_weights[k] = std::log(groups[k].weight);
    parts.means.row(k) = groups[k].mean.transpose();
    parts.covariance(k) = (groups[k].covariance + common) / 2;
    parts.covariance(k).diagonal() *= 1 + 1e-9;
  }
  return belief_of(parts);
}

Belief drawn_from(const Belief& mixture, int count) {
  const int d = mixture.dimension();
  const int spare = count / 2 - mixture.size();
  Random random = random_of(mixture);
  Eigen::MatrixXd points(d, count);
  Eigen::VectorXd weights(count);
  int filled = 0;
  for (int k = 0; k < mixture.size(); ++k) {
    const int pairs = 1 + static_cast<int>(mixture.weight(k) * spare);
    Eigen::MatrixXd offsets = standard_normals(random, d, pairs);
    if (pairs >= d) {
      const Eigen::MatrixXd whitening = small::lower_inverse(
          small::lower_factor(small::times(offsets, offsets.transpose()) / pairs));
      if (whitening.allFinite()) offsets = small::times(whitening, offsets);
    }
    offsets = small::times(small::lower_factor(mixture.covariance(k)), offsets);
    for (int i = 0; i < 2 * pairs; ++i, ++filled) {
      points.col(filled) = mixture.mean(k) + (i % 2 == 0 ? 1.0 : -1.0) * offsets.col(i / 2);
      weights[filled] = mixture.weight(k) / pairs;
    }
  }
  return Belief::particles(points.leftCols(filled), weights.head(filled));
}

Belief jittered(const Belief& particles, std::span<const double> variances) {
  const int d = particles.dimension();
  // Too few would only wander, and not spread.
  if (particles.size() < 8 * (d + 1)) return widened(smoothed(particles), variances);
  Components parts = components_in(particles);
  Random random = random_of(particles);
  const Eigen::MatrixXd noise = standard_normals(random, particles.size(), d);
  for (int i = 0; i < d; ++i) {
    double drift = 0;
    for (int k = 0; k < particles.size(); ++k) drift += particles.weight(k) * noise(k, i);
    for (int k = 0; k < particles.size(); ++k) {
      parts.means(k, i) =
          std::clamp(parts.means(k, i) + std::sqrt(variances[i]) * (noise(k, i) - drift),
                     -max_belief_value, max_belief_value);
    }
  }
  return belief_of(parts);
}

}  // namespace credent::beliefs
