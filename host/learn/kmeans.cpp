#include "host/learn/kmeans.hpp"

#include <algorithm>
#include <numeric>

namespace credent {
namespace {

/// Terms exp(−|x − centre|² / 2 deviation²).
TermSet round_terms(const Eigen::MatrixXd& centres, double deviation, bool diagonal) {
  const auto d = static_cast<int>(centres.cols());
  const Eigen::MatrixXd factor = deviation * Eigen::MatrixXd::Identity(d, d);
  TermSet terms(static_cast<int>(centres.rows()), d, diagonal);
  for (int k = 0; k < terms.size(); ++k) terms.set_peak(k, 0, centres.row(k).transpose(), factor);
  return terms;
}

/// So narrow that the E step gives each row to its nearest centre alone.
constexpr double sharp = 1e-10;

Eigen::VectorXd half_squared_distances(const Sample& sample, const Eigen::MatrixXd& centres) {
  return -sample.rows().best_terms(round_terms(centres, 1, true)).log_value;
}

/// k-means++: new centres are rows drawn by weight times squared distance to the earlier ones.
/// A round draws several, so that the number of launches grows only with the logarithm.
Eigen::MatrixXd seed_centres(const Sample& sample, int count, Random& random) {
  std::vector<std::int64_t> chosen;
  Eigen::VectorXd distances = Eigen::VectorXd::Constant(sample.size(), 1e30);
  Eigen::VectorXd cumulative(sample.size());
  while (std::ssize(chosen) < count) {
    cumulative = distances.cwiseProduct(sample.weights());
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
    const double total = cumulative[sample.size() - 1];
    if (total <= 0) break;
    std::vector<std::int64_t> round;
    const auto draws = std::min(1 + std::ssize(chosen) / 4, count - std::ssize(chosen));
    for (std::int64_t draw = 0; draw < draws; ++draw) {
      const std::int64_t row =
          std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform() * total) -
          cumulative.begin();
      const auto same = [&](auto other) {
        return sample.points().row(other) == sample.points().row(row);
      };
      if (std::ranges::none_of(round, same)) round.push_back(row);
    }
    distances =
        distances.cwiseMin(half_squared_distances(sample, sample.points()(round, Eigen::all)));
    chosen.insert(chosen.end(), round.begin(), round.end());
  }
  return sample.points()(chosen, Eigen::all);
}

/// Returns the weight of the rows of each cell.
Eigen::VectorXd run_lloyd(const Sample& sample, Eigen::MatrixXd& centres, int passes) {
  Eigen::VectorXd masses(centres.rows());
  for (int pass = 0; pass < passes; ++pass) {
    sample.context().poll();
    const MomentSums sums = sample.rows().responsibilities(round_terms(centres, sharp, true));
    for (int k = 0; k < centres.rows(); ++k) {
      masses[k] = sums.mass(k);
      if (masses[k] > 0) centres.row(k) += sums.first(k).transpose() / masses[k];
    }
  }
  return masses;
}

Eigen::MatrixXd find_centres(const Sample& sample, int count, Random& random) {
  const std::int64_t enough = std::max(4096, 32 * count);
  std::optional<Sample> thinned;
  if (sample.size() > enough) thinned = sample.thinned(enough, random);
  const Sample& rows = thinned ? *thinned : sample;

  // With few centres one misplaced seed spoils the result, and more tries cost little.
  Eigen::MatrixXd centres;
  double least = std::numeric_limits<double>::infinity();
  for (int tries = count == 1 ? 1 : std::clamp(64 / count, 1, 4); tries > 0; --tries) {
    Eigen::MatrixXd trial = seed_centres(rows, count, random);
    if (trial.rows() < count && thinned) trial = seed_centres(sample, count, random);
    run_lloyd(rows, trial, 6);
    const double spread = half_squared_distances(rows, trial).dot(rows.weights());
    if (spread < least) {
      least = spread;
      centres = std::move(trial);
    }
  }
  return centres;
}

}  // namespace

PointSet kmeans_centres(const Sample& sample, int count, Random random) {
  Eigen::MatrixXd centres = find_centres(sample, count, random);
  const Eigen::VectorXd masses = run_lloyd(sample, centres, 1);
  return PointSet(std::move(centres), masses.cwiseMax(1e-12 * masses.sum()));
}

GaussianMixture kmeans(const Sample& sample, int count, Random random,
                       const Regularisation& regularisation) {
  const Eigen::MatrixXd centres = find_centres(sample, count, random);
  const int d = sample.dimension();
  const MomentSums sums =
      sample.rows().responsibilities(round_terms(centres, sharp, sample.frame().diagonal()));
  const Eigen::VectorXd equal = Eigen::VectorXd::Ones(centres.rows());
  return maximise(sample.context(), sample.frame(),
                  kernel_mixture(centres, equal, Eigen::MatrixXd::Identity(d, d)), sums,
                  regularisation);
}

GaussianMixture kernel_mixture(Eigen::MatrixXd centres, const Eigen::VectorXd& weights,
                               const Eigen::MatrixXd& factor) {
  const Eigen::Index d = factor.cols();
  Eigen::MatrixXd factors(d, d * weights.size());
  for (Eigen::Index k = 0; k < weights.size(); ++k) factors.middleCols(k * d, d) = factor;
  return GaussianMixture::from_factors(weights.array().log(), std::move(centres),
                                       std::move(factors));
}

}  // namespace credent
