#include "host/reduce/sampler.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/mixture/evaluate.hpp"
#include "credent/mixture/weak_distance.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/mixture/support.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// An eigenvalue of a correlation matrix below this is rounding error.
constexpr double least_eigenvalue = 1e-13;
/// A mixture's start is picked from this many draws for each point.
constexpr int draws_per_point = 32;
/// In deviations. The first makes the start span its space, and the second parts a repeated pick
/// from its twin, which would otherwise follow it for ever.
constexpr double jitter = 1e-3;
constexpr double twin_jitter = 0.05;

PointSet weighted_rows(const PointSet& set) {
  std::vector<Index> rows;
  for (Index i = 0; i < set.size(); ++i) {
    if (set.weights()[i] > 0) rows.push_back(i);
  }
  return PointSet(set.points()(rows, Eigen::all), set.weights()(rows));
}

Distribution with_weight(const Distribution& source) {
  if (const auto* set = std::get_if<PointSet>(&source)) return weighted_rows(*set);
  return support(std::get<GaussianMixture>(source));
}

}  // namespace

PrincipalAxes::PrincipalAxes(const MatrixXd& covariance) {
  const Index d = covariance.rows();
  const Eigen::VectorXd deviations = covariance.diagonal().cwiseSqrt();
  const Eigen::VectorXd inverses = deviations.unaryExpr([](double x) { return x > 0 ? 1 / x : 0; });
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
      MatrixXd(inverses.asDiagonal() * covariance * inverses.asDiagonal()));
  const Index rank = (solver.eigenvalues().array() > least_eigenvalue).count();
  root.resize(d, rank);
  whitening.resize(rank, d);
  for (Index j = 0; j < rank; ++j) {
    const double length = std::sqrt(solver.eigenvalues()[d - 1 - j]);
    const auto axis = solver.eigenvectors().col(d - 1 - j);
    root.col(j) = length * deviations.cwiseProduct(axis);
    whitening.row(j) = inverses.cwiseProduct(axis) / length;
  }
}

Sampler::Sampler(Context& context, const Distribution& source, const OptimalSampleOptions& options)
    : context_(context),
      options_(options),
      mean_(std::visit([](const auto& value) { return value.mean(); }, source)),
      covariance_(std::visit([](const auto& value) { return value.covariance(); }, source)),
      axes_(covariance_),
      frame_(options.weak, mean_, covariance_, /*points=*/true),
      target_(with_weight(source)) {
  const auto* set = std::get_if<PointSet>(&target_);
  if (set != nullptr && set->size() > max_compared_particles) {
    const Strata strata(whitened(set->points()), set->weights());
    target_ = PointSet(set->points()(strata.picks(max_compared_particles), Eigen::all));
  }
}

MatrixXd Sampler::whitened(const MatrixXd& points) const {
  return small::times(points.rowwise() - mean_.transpose(), axes_.whitening.transpose());
}

bool Sampler::keeps_source(int count) const {
  const auto* set = std::get_if<PointSet>(&target_);
  if (set == nullptr || set->size() > count) return false;
  return !options_.equal_weights ||
         (set->size() == count && set->weights().minCoeff() == set->weights().maxCoeff());
}

std::optional<WeakFit> Sampler::start(int count) const {
  const int rank = std::min(count, spanning_count()) - 1;
  if (rank == 0 || keeps_source(count)) return std::nullopt;
  const auto* mixture = std::get_if<GaussianMixture>(&target_);
  const PointSet pool = mixture == nullptr
                            ? std::get<PointSet>(target_)
                            : PointSet(sample(context_, *mixture, draws_per_point * Index{count},
                                              {.seed = options_.seed}));
  const MatrixXd white = whitened(pool.points()).leftCols(rank);
  const std::vector<Index> picks = Strata(white, pool.weights()).picks(count);
  StartingPoint start{
      .log_weights = Eigen::VectorXd::Zero(count),
      .means = white(picks, Eigen::all),
      .blur = small::congruent(axes_.whitening.topRows(rank), frame_.options().blur),
      .free_weights = !options_.equal_weights};
  std::mt19937_64 random(options_.seed);
  for (Index i = 0; i < count; ++i) {
    const double width = i > 0 && picks[i] == picks[i - 1] ? twin_jitter : jitter;
    for (double& x : start.means.row(i)) x += width * (std::ldexp(random() >> 11, -52) - 1);
  }
  const auto framed = [this](const auto& value) { return components_of(frame_.enter(value)); };
  return WeakFit(std::visit(framed, target_), frame_.smoothing(),
                 {std::move(start), Eigen::VectorXd::Zero(mean_.size()),
                  small::times(frame_.whitening(), axes_.root.leftCols(rank))},
                 options_.iterations);
}

OptimalSample Sampler::finish(int count, const std::optional<WeakFit>& fit) const {
  if (keeps_source(count))
    return {std::get<PointSet>(target_), {.error = 0.0, .weak = frame_.options()}};
  const bool exact = count >= spanning_count();
  if (!fit) {
    const PointSet centre(mean_.transpose());
    const double error = weak_distance(context_, target_, centre, frame_.options()).normalised;
    return {PointSet(centre.points().replicate(count, 1)),
            {.error = error, .weak = frame_.options()},
            exact};
  }
  if (!fit->error()) throw InvalidArgument("the spread is too far from the blur for float64");
  const Components& points = fit->result().components();
  return {PointSet(frame_.leave(points.means),
                   points.log_weights.unaryExpr([](double x) { return std::exp(x); })),
          {fit->summary().stop_reason, fit->summary().iterations, fit->error(), frame_.options()},
          exact};
}

}  // namespace credent
