#include "host/filter/particles/innovations.hpp"

#include <cmath>
#include <optional>

#include "host/mixture/small_matrix.hpp"

namespace credent {

void gaussian_of(const Estimate& estimate, FactoredGaussian& gaussian) {
  gaussian.mean = estimate.mean;
  gaussian.factor = estimate.covariance;
  small::with_size(static_cast<int>(estimate.mean.size()),
                   [&](auto size) { small::factorise(size, gaussian.factor.data()); });
  if (gaussian.factor.allFinite() || factor_of(estimate.covariance, gaussian.factor)) return;
  gaussian.factor = estimate.covariance.diagonal().cwiseSqrt().asDiagonal();
}

SystemObserver::SystemObserver(const System& system, const FilterOptions& options)
    : system_(system),
      gate_(options.gate, 0),
      transition_(system.transition()),
      belief_{system.prior_mean(), system.prior_factor(), angle_mask(system.angles())} {
  for (const Sensor& sensor : system.sensors()) {
    const bool exact = sensor.relation->linear() && !sensor.relation->noise_depends_on_state();
    sensors_.emplace_back(*sensor.relation,
                          exact ? std::nullopt : std::optional(options.sigma_points));
    ranges_.emplace_back(*sensor.relation);
    gate_.extend(sensor.relation->outputs());
  }
}

bool SystemObserver::compare(int sensor, std::span<const double> measured, const double* values,
                             const Estimate& predicted, Innovation& innovation) {
  gaussian_of(predicted, belief_);
  update_gaussian(sensors_[sensor].near(belief_, values), measured, gate_, belief_, innovation);
  return innovation.outcome == UpdateOutcome::gated;
}

double SystemObserver::sharpness(int sensor, const double* values, const double* state,
                                 const Innovation& innovation) {
  ranges_[sensor].set_values(values);
  const Eigen::MatrixXd& noise = ranges_[sensor].noise_factor(state);
  double ratio = 1;
  for (Eigen::Index i = 0; i < noise.rows(); ++i) {
    if (!std::isnan(innovation.residual[i])) ratio *= innovation.deviation[i] / noise(i, i);
  }
  return ratio;
}

bool SystemObserver::outside_training(int sensor, const double* values, const double* state) {
  const Relation& relation =
      sensor < 0 ? system_.transition() : *system_.sensors()[sensor].relation;
  if (relation.inputs() == 0) return false;
  Evaluator& evaluator = sensor < 0 ? transition_ : ranges_[sensor];
  evaluator.set_values(values);
  return evaluator.outside_training(state);
}

}  // namespace credent
