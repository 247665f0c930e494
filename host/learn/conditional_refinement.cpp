#include "host/learn/conditional_refinement.hpp"

#include <limits>

#include "credent/solve/minimise.hpp"
#include "host/core/dense.hpp"
#include "host/learn/finishing.hpp"

namespace credent {
namespace {

using Small = MixtureParameters::Small;

/// Adds `sign` times the derivatives of the log-likelihood that `sums` belong to, by component k's
/// mean and by its factor, to the leading entries of those.
void add_derivatives(const GaussianMixture& mixture, const MomentSums& sums, int k, double sign,
                     Eigen::Ref<Eigen::VectorXd> by_mean, Small& by_factor) {
  const Eigen::Index d = sums.first(k).size();
  // With U = L⁻ᵀ and S the second moments, those are U Uᵀ times the first, and U (Uᵀ S U − mass).
  Small upper = Small::Identity(d, d);
  dense::solve_rows(mixture.covariance_factor(k).topLeftCorner(d, d), upper);
  Small second(d, d);
  sums.second(k, second);
  Small half = Small::Zero(d, d);
  dense::add_product(half, 1, second, upper);
  Small excess = -sums.mass(k) * Small::Identity(d, d);
  dense::add_product(excess, 1, upper.transpose(), half);
  dense::add_product(by_factor.topLeftCorner(d, d), sign, upper, excess);
  for (Eigen::Index j = 0; j < d; ++j) {
    by_mean.head(d) += (sign * upper.col(j).dot(sums.first(k))) * upper.col(j);
  }
}

}  // namespace

ConditionalObjective::ConditionalObjective(AllRows& rows, const GaussianMixture& start,
                                           double anchor)
    : rows_(rows),
      parameters_(start, rows.frame().diagonal(),
                  (rows.count() * start.weights().array() + anchor).rsqrt()),
      background_(with_background(rows.frame(), 1, start).subset({start.size()})),
      stiffness_(anchor * parameters_.stretches().cwiseAbs2()) {}

double ConditionalObjective::operator()(const Eigen::VectorXd& at,
                                        Eigen::VectorXd& gradient) const {
  if (!parameters_.valid(at)) return std::numeric_limits<double>::infinity();
  const GaussianMixture core = parameters_.mixture(at);
  const GaussianMixture whole = blend({core, background_}, Eigen::Vector2d(rows_.count(), 1));
  const MomentSums joint = rows_.responsibilities(whole);
  const MomentSums gates = rows_.responsibilities(whole.leading(rows_.frame().given()));
  const Eigen::VectorXd weights = core.weights();
  const double background_surplus = joint.mass(core.size()) - gates.mass(core.size());
  const int d = core.dimension();
  rows_.context().for_each(core.size(), 16, [&](std::int64_t begin, std::int64_t end) {
    Eigen::VectorXd by_mean(d);
    for (auto k = static_cast<int>(begin); k < end; ++k) {
      Small by_factor = Small::Zero(d, d);
      by_mean.setZero();
      add_derivatives(core, joint, k, -1, by_mean, by_factor);
      add_derivatives(core, gates, k, 1, by_mean, by_factor);
      const double by_log_weight = gates.mass(k) - joint.mass(k) - weights[k] * background_surplus;
      parameters_.pull_back(at, k, by_log_weight, by_mean, by_factor, gradient);
    }
  });
  const Eigen::VectorXd pull = stiffness_.cwiseProduct(at);
  gradient += pull;
  return gates.log_likelihood() - joint.log_likelihood() + pull.dot(at) / 2;
}

Fitted refine_conditional(AllRows& rows, const GaussianMixture& start, double anchor, int steps) {
  rows.expect(start, 2 * steps);
  const ConditionalObjective objective(rows, start, anchor);
  // A good step moves each parameter by about one, and the optimiser's first has length one.
  const double scale = std::sqrt(static_cast<double>(objective.parameters().size())) / 2;
  const auto scaled = [&](const Eigen::VectorXd& at, Eigen::VectorXd& gradient) {
    rows.context().poll();
    const double value = objective(scale * at, gradient);
    gradient *= scale;
    return value;
  };
  const MinimiseResult result =
      minimise(scaled, Eigen::VectorXd::Zero(objective.parameters().size()),
               {.max_iterations = steps, .value_tolerance = 1e-6});
  return {floored(rows.frame(), objective.parameters().mixture(scale * result.x)),
          result.summary.iterations,
          result.summary.iterations < steps ? StopReason::converged : StopReason::as_asked};
}

}  // namespace credent
