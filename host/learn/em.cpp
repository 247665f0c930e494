#include "host/learn/em.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/learn/finishing.hpp"

namespace credent {
namespace {

/// Components in one task of the host's threads.
std::int64_t grain(int dimension) { return 1 + 1024 / (dimension * dimension + 16); }

/// A background that would take many rows shows a poor start, not outliers, and is left out.
MomentSums expect(AllRows& rows, const GaussianMixture& mixture, bool background) {
  if (background) {
    MomentSums sums = rows.responsibilities(with_background(rows.frame(), rows.count(), mixture));
    if (sums.mass(mixture.size()) < 0.1 * rows.count()) return sums;
  }
  return rows.responsibilities(mixture);
}

}  // namespace

GaussianMixture maximise(Context& context, const Frame& frame, const GaussianMixture& mixture,
                         const MomentSums& sums, const Regularisation& regularisation) {
  const Eigen::Index d = mixture.dimension();
  Eigen::Index heaviest = 0;
  for (int k = 0; k < mixture.size(); ++k)
    heaviest = sums.mass(k) > sums.mass(heaviest) ? k : heaviest;
  const double rent = std::min(regularisation.rent, sums.mass(heaviest) / 2);
  std::vector<int> kept;
  double total = 0;
  for (int k = 0; k < mixture.size(); ++k) {
    if (rent > 0 && sums.mass(k) <= rent) continue;
    kept.push_back(k);
    total += sums.mass(k);
  }

  Eigen::VectorXd log_weights(kept.size());
  Eigen::MatrixXd means = mixture.means()(kept, Eigen::all);
  Eigen::MatrixXd matrices(d, d * std::ssize(kept));
  Eigen::MatrixXd pooled = Eigen::MatrixXd::Zero(d, d);
  const double empty = 1e-12 * total;
  for (Eigen::Index i = 0; i < std::ssize(kept); ++i) {
    const double mass = sums.mass(kept[i]);
    log_weights[i] = std::log(std::max(mass - rent, empty));
    if (mass <= empty) continue;
    auto scatter = matrices.middleCols(i * d, d);
    const auto first = sums.first(kept[i]);
    sums.second(kept[i], scatter);
    for (Eigen::Index c = 0; c < d; ++c) {
      const double shift = first[c] / mass;
      means(i, c) += shift;
      for (Eigen::Index r = frame.diagonal() ? c : 0; r < (frame.diagonal() ? c + 1 : d); ++r) {
        scatter(r, c) -= first[r] * shift;
      }
    }
    pooled += scatter;
  }
  const double shrinkage = regularisation.shrinkage;
  pooled *= shrinkage / total;
  const int fields = kernels::field_count(mixture.dimension(), frame.diagonal());

  context.for_each(std::ssize(kept), grain(d), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const double mass = sums.mass(kept[i]);
      auto matrix = matrices.middleCols(i * d, d);
      if (mass <= empty) {
        matrix = mixture.covariance(kept[i]);
        if (frame.diagonal()) matrix = matrix.diagonal().asDiagonal().toDenseMatrix();
      } else {
        // Many rows need no help, and an atom among them is to reach the floor.
        const double fading = std::exp(-mass / (6 * fields));
        matrix = (matrix + fading * pooled) * (1 / (mass + fading * shrinkage));
        if (regularisation.decorrelation > 0) {
          frame.decorrelate(matrix, regularisation.decorrelated_share(mass));
        }
      }
      frame.floor_and_factorise(matrix);
    }
  });
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(matrices));
}

TermSet terms_in(Context& context, const Frame& frame, const GaussianMixture& mixture) {
  TermSet terms(mixture.size(), mixture.dimension(), frame.diagonal());
  context.for_each(mixture.size(), grain(mixture.dimension()), [&](auto begin, auto end) {
    for (auto k = static_cast<int>(begin); k < end; ++k) {
      terms.set(k, mixture.log_weights()[k], mixture.means().row(k).transpose(),
                mixture.covariance_factor(k));
    }
  });
  return terms;
}

Fitted run_em(const Sample& sample, GaussianMixture start, const EmOptions& options) {
  SampleRows rows(sample);
  return run_em(rows, std::move(start), options);
}

Fitted run_em(AllRows& rows, GaussianMixture start, const EmOptions& options) {
  Context& context = rows.context();
  rows.expect(start, options.max_passes);
  Fitted estimate{std::move(start), 0, StopReason::out_of_budget};
  GaussianMixture& mixture = estimate.mixture;
  double previous = -std::numeric_limits<double>::infinity();
  while (estimate.iterations < options.max_passes) {
    const MomentSums sums = expect(rows, mixture, options.background);
    const int size = mixture.size();
    mixture = maximise(context, rows.frame(), mixture, sums, options.regularisation);
    ++estimate.iterations;

    const double likelihood = sums.log_likelihood() / rows.count();
    const double change = std::abs(likelihood - previous);
    previous = likelihood;
    if (options.tolerance && mixture.size() == size && change < *options.tolerance) {
      estimate.stop_reason = StopReason::converged;
      break;
    }
    if (options.stage.empty()) {
      context.poll();
    } else {
      const double done = static_cast<double>(estimate.iterations) / options.max_passes;
      context.report(options.stage, options.tolerance ? 1 - std::pow(1 - done, 20) : done);
    }
  }
  return estimate;
}

Fitted final_em(const Problem& problem, GaussianMixture start, EmOptions options) {
  options.stage = "fitting";
  if (problem.options.iterations) {
    options.max_passes = *problem.options.iterations;
    options.tolerance.reset();
  }
  Fitted estimate = run_em(problem.everything, std::move(start), options);
  if (problem.options.iterations) estimate.stop_reason = StopReason::as_asked;
  return estimate;
}

double sampling_noise(const Frame& frame, double count, const GaussianMixture& mixture) {
  return 0.5 * kernels::field_count(frame.dimension(), frame.diagonal()) * mixture.size() / count;
}

GaussianMixture settle(const Sample& sample, const GaussianMixture& start,
                       const Regularisation& regularisation) {
  const double tolerance =
      std::clamp(0.1 * sampling_noise(sample.frame(), sample.count(), start), 1e-5, 3e-3);
  return run_em(sample, start, {regularisation, 15, tolerance}).mixture;
}

}  // namespace credent
