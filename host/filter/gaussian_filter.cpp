#include "host/filter/gaussian_filter.hpp"

#include <fmt/format.h>

#include <cstring>
#include <optional>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/filter/smoother.hpp"
#include "host/filter/linearise.hpp"
#include "host/filter/outside_steps.hpp"
#include "host/filter/past_steps.hpp"
#include "host/filter/steady_steps.hpp"
#include "host/filter/step_checks.hpp"

namespace credent {
namespace {

/// Why the plain Kalman filter cannot run `system`; empty if it can.
std::string kalman_obstacle(const System& system) {
  const auto obstacle = [](const Relation& relation, const std::string& name) -> std::string {
    if (!relation.linear()) return name + " is not linear in the state";
    if (relation.noise_depends_on_state()) return "the noise of " + name + " depends on the state";
    return "";
  };
  std::string found = obstacle(system.transition(), "the transition");
  for (const Sensor& sensor : system.sensors()) {
    if (found.empty()) found = obstacle(*sensor.relation, "sensor \"" + sensor.name + '"');
  }
  return found;
}

std::optional<SigmaPoints> sigma_points_for(const System& system, const FilterOptions& options) {
  if (options.method == FilterMethod::ekf) return std::nullopt;
  if (options.method == FilterMethod::ukf) return options.sigma_points;
  if (options.method != FilterMethod::kalman && options.method != FilterMethod::automatic) {
    throw InvalidArgument("smoothing needs the method kalman, ekf or ukf");
  }
  const std::string obstacle = kalman_obstacle(system);
  if (obstacle.empty()) return std::nullopt;
  if (options.method == FilterMethod::automatic) return options.sigma_points;
  throw InvalidArgument(fmt::format(
      "the method kalman cannot run this system: {}; use ekf, ukf, mixture or particle", obstacle));
}

Lineariser lineariser_for(const Relation& relation, const std::optional<SigmaPoints>& points) {
  return Lineariser(relation, points ? points_unless_linear(relation, *points) : std::nullopt);
}

/// Without `remembers` it is handed out as a plain Filter.
class GaussianFilter final : public Smoother {
 public:
  GaussianFilter(const System& system, const FilterOptions& options, bool remembers)
      : system_(system),
        remembers_(remembers),
        transition_(lineariser_for(system.transition(), sigma_points_for(system, options))),
        shaping_(&system.transition().shaping_values()),
        gate_(options.gate, 0) {
    const int settling = suits_kalman(system) ? system.dimension() : 0;
    run_.steady_prediction = {settling, static_cast<int>(shaping_->size())};
    const std::optional<SigmaPoints> points = sigma_points_for(system, options);
    for (const Sensor& sensor : system.sensors()) {
      const Relation& relation = *sensor.relation;
      const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(relation.outputs());
      sensors_.push_back({lineariser_for(relation, points),
                          {.residual = zeros, .deviation = zeros},
                          &relation.shaping_values()});
      run_.steady_updates.emplace_back(settling, relation.outputs(),
                                       static_cast<int>(relation.shaping_values().size()));
      gate_.extend(sensor.relation->outputs());
    }
    run_.belief = {system.prior_mean(), system.prior_factor(), angle_mask(system.angles())};
    wrap_angles(run_.belief.angles, run_.belief.mean);
    estimate_of(run_.belief, estimate_);
    estimated_factor_ = run_.belief.factor;
  }

  void predict(std::span<const double> values) override {
    check_values(system_, values.size());
    FactoredGaussian& belief = run_.belief;
    SteadyPrediction& steady = run_.steady_prediction;
    steady.follow(*shaping_, values.data());
    repeated_ = steady.holds_at(belief.factor);
    const Linearisation* next =
        remembers_ || !repeated_ ? &transition_.near(belief, values.data()) : nullptr;
    const Eigen::VectorXd& mean = next ? next->mean : transition_.at(belief.mean, values.data());
    const bool outside = transition_.outside_training(belief, values.data());
    if (remembers_) filtered_ = belief;
    if (!(repeated_ ? steady.repeat(mean, belief) : steady.predict(*next, belief))) {
      reject_transition(values[time_value], belief.mean);
    }
    if (remembers_) run_.past.add(filtered_, *next);
    ++run_.predictions;
    run_.outside.next_step();
    run_.outside.count(outside);
  }

  const Innovation& update(int sensor, std::span<const double> measured,
                           std::span<const double> values) override {
    check_reading(system_, sensor, measured.size(), values.size());
    auto& [lineariser, innovation, shaping] = sensors_[sensor];
    FactoredGaussian& belief = run_.belief;
    SteadyUpdate& steady = run_.steady_updates[sensor];
    steady.follow(*shaping, values.data());
    const bool outside = lineariser.outside_training(belief, values.data());
    repeated_ =
        steady.holds_at(belief.factor) && steady.repeat(lineariser.at(belief.mean, values.data()),
                                                        measured, gate_, belief, innovation);
    if (!repeated_) {
      steady.update(lineariser.near(belief, values.data()), measured, gate_, belief, innovation);
    }
    run_.log_likelihood += innovation.log_likelihood;
    run_.outside.count(outside && innovation.outcome != UpdateOutcome::missing);
    return innovation;
  }

  const Estimate& estimate() override {
    const Eigen::MatrixXd& factor = run_.belief.factor;
    const std::size_t bytes = sizeof(double) * factor.size();
    if (repeated_ && has_estimated_factor_ &&
        std::memcmp(factor.data(), estimated_factor_.data(), bytes) == 0) {
      estimate_.mean = run_.belief.mean;
      return estimate_;
    }
    estimate_of(run_.belief, estimate_);
    has_estimated_factor_ = repeated_;
    if (repeated_) estimated_factor_ = factor;
    return estimate_;
  }

  double log_density(std::span<const double> state) override {
    check_size("the state", state.size(), system_.dimension());
    return gaussian_log_density(run_.belief, state);
  }

  [[nodiscard]] double log_likelihood() const override { return run_.log_likelihood; }
  [[nodiscard]] std::int64_t steps_outside_training() const override {
    return run_.outside.steps();
  }

  [[nodiscard]] std::unique_ptr<Filter> clone() const override {
    return std::make_unique<GaussianFilter>(*this);
  }

  void assign(const Filter& other) override {
    const auto* relative = dynamic_cast<const GaussianFilter*>(&other);
    if (relative == nullptr || &relative->system_.definition() != &system_.definition() ||
        relative->remembers_ != remembers_) {
      throw InvalidArgument("a filter can only be assigned a relative by clone");
    }
    run_ = relative->run_;
  }

  [[nodiscard]] const FactoredGaussian& belief() const { return run_.belief; }
  [[nodiscard]] std::int64_t predictions() const override { return run_.predictions; }

  [[nodiscard]] std::vector<Estimate> smooth() const override {
    std::vector<Estimate> estimates(run_.predictions + 1);
    run_.past.smooth(run_.belief, estimates);
    return estimates;
  }

 private:
  struct Reader {
    Lineariser lineariser;
    Innovation innovation;
    const std::vector<int>* shaping;
  };

  /// All that depends on the steps taken.
  struct Run {
    FactoredGaussian belief;
    double log_likelihood = 0;
    std::int64_t predictions = 0;
    OutsideSteps outside;
    SteadyPrediction steady_prediction{0, 0};
    std::vector<SteadyUpdate> steady_updates;
    PastSteps past;
  };

  System system_;
  bool remembers_;
  Lineariser transition_;
  const std::vector<int>* shaping_;
  Gate gate_;
  std::vector<Reader> sensors_;
  Run run_;
  FactoredGaussian filtered_;
  /// Whether the last step was a steady one, after which the covariance may be that of the last
  /// estimate.
  bool repeated_ = false;
  Estimate estimate_;
  Eigen::MatrixXd estimated_factor_;
  bool has_estimated_factor_ = false;
};

}  // namespace

bool suits_kalman(const System& system) { return kalman_obstacle(system).empty(); }

std::unique_ptr<Filter> make_gaussian_filter(const System& system, const FilterOptions& options) {
  return std::make_unique<GaussianFilter>(system, options, false);
}

const FactoredGaussian* gaussian_belief(const Filter& filter) {
  if (typeid(filter) != typeid(GaussianFilter)) return nullptr;
  return &static_cast<const GaussianFilter&>(filter).belief();
}

std::unique_ptr<Smoother> make_smoother(const System& system, const FilterOptions& options) {
  return std::make_unique<GaussianFilter>(system, options, true);
}

}  // namespace credent
