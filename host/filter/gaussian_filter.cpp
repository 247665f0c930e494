#include "host/filter/gaussian_filter.hpp"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/filter/smoother.hpp"
#include "host/filter/linearise.hpp"
#include "host/filter/outside_steps.hpp"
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

/// A prediction and the belief that it started from, at the head of a list of all earlier ones.
struct PastStep {
  PastStep(FactoredGaussian from, Linearisation to, std::shared_ptr<PastStep> before)
      : filtered(std::move(from)), next(std::move(to)), earlier(std::move(before)) {}
  // Left to recursion, a long list would overflow the stack.
  ~PastStep() {
    while (earlier.use_count() == 1) earlier = std::shared_ptr(earlier->earlier);
  }

  FactoredGaussian filtered;
  Linearisation next;
  std::shared_ptr<PastStep> earlier;
};

/// Without `remembers` it is handed out as a plain Filter.
class GaussianFilter final : public Smoother {
 public:
  GaussianFilter(const System& system, const FilterOptions& options, bool remembers)
      : system_(system),
        remembers_(remembers),
        transition_(system.transition(), sigma_points_for(system, options)),
        gate_(options.gate, 0) {
    for (const Sensor& sensor : system.sensors()) {
      const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(sensor.relation->outputs());
      sensors_.push_back({Lineariser(*sensor.relation, transition_.sigma_points()),
                          {.residual = zeros, .deviation = zeros}});
      gate_.extend(sensor.relation->outputs());
    }
    run_.belief = {system.prior_mean(), system.prior_factor(), angle_mask(system.angles())};
    wrap_angles(run_.belief.angles, run_.belief.mean);
    estimate_of(run_.belief, estimate_);
  }

  void predict(std::span<const double> values) override {
    check_values(system_, values.size());
    const Linearisation& next = transition_.near(run_.belief, values.data());
    const bool outside = transition_.outside_training(run_.belief);
    auto past = remembers_ ? std::make_shared<PastStep>(run_.belief, next, run_.past) : nullptr;
    if (!predict_gaussian(next, run_.belief))
      reject_transition(values[time_value], run_.belief.mean);
    run_.past = std::move(past);
    ++run_.predictions;
    run_.outside.next_step();
    run_.outside.count(outside);
  }

  const Innovation& update(int sensor, std::span<const double> measured,
                           std::span<const double> values) override {
    check_reading(system_, sensor, measured.size(), values.size());
    auto& [lineariser, innovation] = sensors_[sensor];
    const Linearisation& reading = lineariser.near(run_.belief, values.data());
    const bool outside = lineariser.outside_training(run_.belief);
    update_gaussian(reading, measured, gate_, run_.belief, innovation);
    run_.log_likelihood += innovation.log_likelihood;
    run_.outside.count(outside && innovation.outcome != UpdateOutcome::missing);
    return innovation;
  }

  const Estimate& estimate() override {
    estimate_of(run_.belief, estimate_);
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

  [[nodiscard]] std::int64_t predictions() const override { return run_.predictions; }

  [[nodiscard]] std::vector<Estimate> smooth() const override {
    std::vector<Estimate> estimates(run_.predictions + 1);
    auto target = estimates.rbegin();
    FactoredGaussian later = run_.belief;
    FactoredGaussian belief;
    estimate_of(later, *target);
    for (const PastStep* step = run_.past.get(); step != nullptr; step = step->earlier.get()) {
      belief = step->filtered;
      smooth_gaussian(step->next, later, belief);
      estimate_of(belief, *++target);
      std::swap(belief, later);
    }
    return estimates;
  }

 private:
  struct Reader {
    Lineariser lineariser;
    Innovation innovation;
  };

  /// All that depends on the steps taken.
  struct Run {
    FactoredGaussian belief;
    double log_likelihood = 0;
    std::int64_t predictions = 0;
    OutsideSteps outside;
    std::shared_ptr<PastStep> past;
  };

  System system_;
  bool remembers_;
  Lineariser transition_;
  Gate gate_;
  std::vector<Reader> sensors_;
  Run run_;
  Estimate estimate_;
};

}  // namespace

bool suits_kalman(const System& system) { return kalman_obstacle(system).empty(); }

std::unique_ptr<Filter> make_gaussian_filter(const System& system, const FilterOptions& options) {
  return std::make_unique<GaussianFilter>(system, options, false);
}

std::unique_ptr<Smoother> make_smoother(const System& system, const FilterOptions& options) {
  return std::make_unique<GaussianFilter>(system, options, true);
}

}  // namespace credent
