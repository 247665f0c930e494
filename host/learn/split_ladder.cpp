#include "host/learn/split_ladder.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <numeric>

#include "host/learn/kmeans.hpp"
#include "host/learn/selector.hpp"

namespace credent {
namespace {

constexpr int directions = 3;
constexpr int kinds = directions + 1;
constexpr int local_steps = 4;
constexpr int least_rows_to_split = 4;

/// An equal number of rows for each component, from among those it explains best. Short lists are
/// filled up with rows of zero weight.
struct LocalRows {
  LocalRows(const Sample& sample, const GaussianMixture& mixture)
      : each(std::min<std::int64_t>(kernels::padded(3 * sample.size() / 2 / mixture.size() + 1),
                                    1536)),
        points(each * mixture.size(), sample.dimension()),
        weights(Eigen::VectorXd::Zero(points.rows())),
        filled(mixture.size()) {
    const Cells cells(sample, TermSet(mixture));
    const auto fill = [&](std::int64_t k) {
      const std::int64_t available = cells.start[k + 1] - cells.start[k];
      filled[k] = std::min(available, each);
      const double stands_for = static_cast<double>(available) / static_cast<double>(filled[k]);
      for (std::int64_t i = 0; i < filled[k]; ++i) {
        const std::int64_t row = cells.order[cells.start[k] + i * available / filled[k]];
        points.row(k * each + i) = sample.points().row(row);
        weights[k * each + i] = stands_for * sample.weights()[row];
      }
      points.middleRows(k * each + filled[k], each - filled[k]).rowwise() = mixture.means().row(k);
    };
    sample.context().for_each(mixture.size(), 1 + 1024 / each, [&](auto begin, auto end) {
      for (auto k = begin; k < end; ++k) fill(k);
    });
  }

  std::int64_t each;
  Eigen::MatrixXd points;
  Eigen::VectorXd weights;
  std::vector<std::int64_t> filled;
};

/// Unit vectors, in the coordinates where component k is the standard normal.
Eigen::MatrixXd split_directions(const LocalRows& local, const GaussianMixture& mixture, int k,
                                 bool diagonal) {
  const auto factor = mixture.covariance_factor(k);
  const Eigen::Index d = mixture.dimension();
  const Eigen::MatrixXd inverse =
      factor.triangularView<Eigen::Lower>().solve(Eigen::MatrixXd::Identity(d, d));
  const Eigen::MatrixXd z = (local.points.middleRows(k * local.each, local.filled[k]).rowwise() -
                             mixture.means().row(k)) *
                            inverse.transpose();
  const Eigen::VectorXd leverage = z.rowwise().squaredNorm().cwiseProduct(
      local.weights.segment(k * local.each, local.filled[k]));
  Eigen::MatrixXd result(d, directions);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  result.col(0) =
      solver.compute(Eigen::MatrixXd(factor.transpose() * factor)).eigenvectors().col(d - 1);
  result.col(1) = z.transpose() * leverage;
  result.col(2) = solver.compute(Eigen::MatrixXd(z.transpose() * leverage.asDiagonal() * z))
                      .eigenvectors()
                      .col(0);
  for (auto direction : result.colwise()) {
    // An eigenvector's sign is arbitrary, and must not depend on rounding.
    Eigen::Index axis = 0;
    const double length = direction.cwiseAbs().maxCoeff(&axis);
    if (diagonal || !(length > 0)) direction = Eigen::VectorXd::Unit(d, axis);
    direction /= std::copysign(direction.norm(), direction[axis]);
  }
  return result;
}

/// For each kind of split, a mixture in which components 2k and 2k + 1 replace component k.
std::vector<GaussianMixture> propose(const Sample& sample, const LocalRows& local,
                                     const GaussianMixture& mixture) {
  const Eigen::Index d = mixture.dimension();
  const Eigen::Index count = 2 * mixture.size();
  std::vector<Eigen::MatrixXd> means(kinds, Eigen::MatrixXd(count, d));
  std::vector<Eigen::MatrixXd> factors(kinds, Eigen::MatrixXd(d, d * count));
  sample.context().for_each(mixture.size(), 1 + 512 / local.each, [&](auto begin, auto end) {
    for (auto k = static_cast<int>(begin); k < end; ++k) {
      const auto factor = mixture.covariance_factor(k);
      const Eigen::MatrixXd covariance = factor.lazyProduct(factor.transpose());
      // Two halves 0.8 deviations from the mean keep the component's mean and covariance.
      const Eigen::MatrixXd offsets =
          0.8 * factor.lazyProduct(split_directions(local, mixture, k, sample.frame().diagonal()));
      for (int kind = 0; kind < directions; ++kind) {
        auto half = factors[kind].middleCols(2 * k * d, d);
        half = covariance - offsets.col(kind).lazyProduct(offsets.col(kind).transpose());
        sample.frame().floor_and_factorise(half);
        factors[kind].middleCols((2 * k + 1) * d, d) = half;
        means[kind].row(2 * k) = mixture.means().row(k) - offsets.col(kind).transpose();
        means[kind].row(2 * k + 1) = mixture.means().row(k) + offsets.col(kind).transpose();
      }
      means.back().middleRows(2 * k, 2).rowwise() = mixture.means().row(k);
      factors.back().middleCols(2 * k * d, d) = 0.7 * factor;
      factors.back().middleCols((2 * k + 1) * d, d) = 1.23 * factor;
    }
  });
  std::vector<GaussianMixture> proposals;
  proposals.reserve(kinds);
  for (int kind = 0; kind < kinds; ++kind) {
    proposals.push_back(GaussianMixture::from_factors(
        Eigen::VectorXd::Zero(count), std::move(means[kind]), std::move(factors[kind])));
  }
  return proposals;
}

/// EM within each component's own rows, all in one launch per step. Returns each log-likelihood.
Eigen::VectorXd fit_locally(const Frame& frame, const DeviceRows& rows, int batches,
                            GaussianMixture& mixture, int steps,
                            const Regularisation& regularisation) {
  Context& context = rows.context();
  const int each = mixture.size() / batches;
  for (int step = 0;; ++step) {
    const MomentSums sums = rows.responsibilities(terms_in(context, frame, mixture), batches);
    if (step < steps) {
      mixture = maximise(context, frame, mixture, sums, regularisation);
      continue;
    }
    // The weights are normalised over all batches, but each likelihood needs its own.
    const Eigen::VectorXd weights = mixture.weights();
    Eigen::VectorXd likelihoods(batches);
    for (int b = 0; b < batches; ++b) {
      double mass = 0;
      for (int k = b * each; k < (b + 1) * each; ++k) mass += sums.mass(k);
      likelihoods[b] =
          sums.log_likelihood(b) - mass * std::log(weights.segment(b * each, each).sum());
    }
    return likelihoods;
  }
}

}  // namespace

GaussianMixture single_gaussian(const Sample& sample) {
  const int d = sample.dimension();
  const GaussianMixture standard = kernel_mixture(
      Eigen::MatrixXd::Zero(1, d), Eigen::VectorXd::Ones(1), Eigen::MatrixXd::Identity(d, d));
  // The second pass sums about the right mean. Further ones would only chase rounding errors.
  return run_em(sample, standard, {.max_passes = 3}).mixture;
}

GaussianMixture split_components(const Sample& sample, const GaussianMixture& mixture, int size,
                                 const Regularisation& regularisation) {
  const int count = mixture.size();
  const Frame& frame = sample.frame();
  const LocalRows local(sample, mixture);
  const DeviceRows rows(sample.context(), local.points, local.weights, frame.precision());

  GaussianMixture whole = mixture;
  const Eigen::VectorXd before = fit_locally(frame, rows, count, whole, 1, regularisation);
  std::vector<GaussianMixture> proposals = propose(sample, local, whole);
  Eigen::MatrixXd gains(count, kinds);
  sample.context().for_each(kinds, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t kind = begin; kind < end; ++kind) {
      gains.col(kind) =
          fit_locally(frame, rows, count, proposals[kind], local_steps, regularisation) - before;
    }
  });

  std::vector<int> ranking(count);
  std::iota(ranking.begin(), ranking.end(), 0);
  std::erase_if(ranking, [&](int k) {
    const auto own = local.points.middleRows(k * local.each, local.filled[k]);
    return own.rows() < least_rows_to_split || (own.rowwise() - own.row(0)).isZero(0);
  });
  const Eigen::VectorXd gain = gains.rowwise().maxCoeff();
  std::ranges::stable_sort(ranking, [&](int a, int b) { return gain[a] > gain[b]; });
  ranking.resize(std::min<std::size_t>(ranking.size(), size - count));
  std::ranges::sort(ranking);

  // Halves take their parent's place, so that neighbours in the list stay neighbours in space.
  std::vector<GaussianMixture> parts;
  Eigen::VectorXd shares = mixture.weights();
  for (int k = 0; k < count; ++k) {
    Eigen::Index kind = 0;
    gains.row(k).maxCoeff(&kind);
    parts.push_back(std::ranges::binary_search(ranking, k)
                        ? proposals[kind].subset({2 * k, 2 * k + 1})
                        : mixture.subset({k}));
  }
  return blend(parts, shares);
}

GaussianMixture grow(const Sample& sample, GaussianMixture mixture, int size,
                     const Regularisation& regularisation) {
  while (mixture.size() < size) {
    const GaussianMixture split =
        split_components(sample, mixture, next_size(mixture.size(), size), regularisation);
    if (split.size() == mixture.size()) break;
    mixture = settle(sample, split, regularisation);
  }
  return mixture;
}

}  // namespace credent
