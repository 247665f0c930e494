#include "host/filter/mixture/mixture_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "credent/core/error.hpp"
#include "host/filter/definition.hpp"
#include "host/filter/mixture/mixture_step.hpp"
#include "host/filter/outside_steps.hpp"
#include "host/filter/step_checks.hpp"

namespace credent {
namespace {

/// Components that are lighter than this, ln 1e-4, do not enter the predicted measurement.
constexpr double least_predicting_log_weight = -9.2;

const FilterOptions& checked_for_mixture(const System& system, const FilterOptions& options) {
  const MixtureOptions& own = options.mixture;
  if (own.components < 1 || own.components > max_filter_components) {
    throw InvalidArgument(fmt::format("the mixture filter keeps from 1 to {} components, not {}",
                                      max_filter_components, own.components));
  }
  if (!(own.tolerance > 0 && own.tolerance <= 1)) {
    throw InvalidArgument(fmt::format(
        "the mixture filter's tolerance is {}, but must be above 0 and at most 1", own.tolerance));
  }
  if (const std::string obstacle = mixture_filter_obstacle(system); !obstacle.empty()) {
    throw InvalidArgument(
        fmt::format("the method mixture cannot run {}; use particle or ukf", obstacle));
  }
  return options;
}

/// Compares a measurement with the mean and covariance that the whole belief predicts.
class MixtureResiduals {
 public:
  MixtureResiduals(const Relation& relation, const SigmaPoints& sigma_points)
      : lineariser_(relation, points_unless_linear(relation, sigma_points)),
        nothing_{Eigen::VectorXd::Zero(1), Eigen::MatrixXd::Ones(1, 1)} {
    reading_.spread.setZero(relation.outputs(), 1);
    reading_.angles = angle_mask(relation.angles());
  }

  Innovation& compare(const GaussianSum& belief, const double* values,
                      std::span<const double> measured) {
    const Eigen::Index outputs = std::ssize(measured);
    predicted_.shorten(0);
    for (const WeightedGaussian& part : belief) {
      if (part.log_weight < least_predicting_log_weight) continue;
      near_ = lineariser_.near(part, values);
      for (int i = 0; i < outputs; ++i) {
        if (std::isfinite(near_.mean[i]) || !std::isnan(measured[i])) continue;
        near_.mean[i] = 0;
        near_.spread.row(i).setZero();
      }
      widen_factor(near_.spread, near_.noise);
      if (!std::isfinite(near_.mean.sum() + near_.noise.trace())) continue;
      WeightedGaussian& one = predicted_.add();
      one.log_weight = part.log_weight;
      one.mean = near_.mean;
      one.factor = near_.noise;
      one.angles = near_.angles;
    }
    if (predicted_.empty()) {
      merged_.mean.setConstant(outputs, std::numeric_limits<double>::quiet_NaN());
      merged_.factor.setConstant(outputs, outputs, std::numeric_limits<double>::quiet_NaN());
    } else {
      merge_parts(predicted_.from(0), merged_);
    }
    reading_.mean = merged_.mean;
    reading_.noise = merged_.factor;
    update_gaussian(reading_, measured, Gate(), nothing_, innovation_);
    return innovation_;
  }

 private:
  Lineariser lineariser_;
  /// A state of which `reading_` tells nothing.
  FactoredGaussian nothing_;
  Linearisation near_, reading_;
  GaussianSum predicted_;
  WeightedGaussian merged_;
  Innovation innovation_;
};

/// In deviations. Merging keeps two moments, so it errs by less than the cube of this.
double alike_distance(const MixtureOptions& options) {
  return std::min(0.25, std::cbrt(options.tolerance));
}

class GaussianSumFilter final : public MixtureFilter {
 public:
  GaussianSumFilter(Context& context, const System& system, const FilterOptions& options)
      : context_(&context),
        system_(system),
        components_(options.mixture.components),
        alike_distance_(alike_distance(options.mixture)),
        gate_tail_(options.gate),
        gate_(options.gate, 0),
        transition_(context, system.transition(), options),
        transition_range_(system.transition()) {
    for (const Sensor& sensor : system.sensors()) {
      sensors_.push_back({{context, *sensor.relation, options},
                          {*sensor.relation, options.sigma_points},
                          Evaluator(*sensor.relation)});
      gate_.extend(sensor.relation->outputs());
    }
    if (transition_.mixed().forgets_state) {
      components_ = std::max(components_, static_cast<int>(transition_.mixed().components.size()));
    }
    // The prior is a relation that reads no state.
    WeightedGaussian& anything = run_.belief.add();
    anything.mean.setZero(system.dimension());
    anything.factor.setZero(system.dimension(), system.dimension());
    MixtureStep(context, *system.definition().prior, options).run(run_.belief, nullptr, {}, next_);
    if (next_.empty()) throw InvalidArgument("the prior's mean or covariance is not finite");
    adopt_next();
  }

  void predict(std::span<const double> values) override {
    check_values(system_, values.size());
    context_->poll();
    const bool outside = is_outside(system_.transition(), transition_range_, values);
    transition_.run(run_.belief, values.data(), {}, next_);
    if (next_.empty()) reject_transition(values[time_value], estimate().mean);
    if (transition_.mixed().forgets_state) merge_by_label(next_);
    adopt_next();
    run_.outside.next_step();
    run_.outside.count(outside);
  }

  const Innovation& update(int sensor, std::span<const double> measured,
                           std::span<const double> values) override {
    check_reading(system_, sensor, measured.size(), values.size());
    auto& [step, residuals, range] = sensors_[sensor];
    Innovation& innovation = residuals.compare(run_.belief, values.data(), measured);
    const auto present = std::ranges::count_if(measured, [](double y) { return !std::isnan(y); });
    if (present == 0) return innovation;

    run_.outside.count(is_outside(*system_.sensors()[sensor].relation, range, values));
    step.run(run_.belief, values.data(), measured, next_);
    innovation.log_likelihood = 0;
    if (next_.empty()) {
      innovation.outcome = UpdateOutcome::unexplained;
    } else if (gate_tail_ > 0 &&
               step.support_within(gate_.limit(static_cast<int>(present))) < gate_tail_) {
      innovation.outcome = UpdateOutcome::gated;
    } else {
      innovation.outcome = UpdateOutcome::used;
      innovation.log_likelihood = log_total_weight(next_);
      adopt_next();
      run_.log_likelihood += innovation.log_likelihood;
    }
    return innovation;
  }

  const Estimate& estimate() override {
    merge_parts(run_.belief.from(0), merged_);
    estimate_of(merged_, estimate_);
    return estimate_;
  }

  double log_density(std::span<const double> state) override {
    check_size("the state", state.size(), system_.dimension());
    next_ = run_.belief;
    for (WeightedGaussian& part : next_) part.log_weight += gaussian_log_density(part, state);
    return log_total_weight(next_);
  }

  GaussianMixture mixture() override {
    mean_of_parts(run_.belief.from(0), merged_.mean);
    return mixture_of_sum(run_.belief, merged_.mean);
  }

  [[nodiscard]] double log_likelihood() const override { return run_.log_likelihood; }
  [[nodiscard]] std::int64_t steps_outside_training() const override {
    return run_.outside.steps();
  }

  [[nodiscard]] std::unique_ptr<Filter> clone() const override {
    return std::make_unique<GaussianSumFilter>(*this);
  }

  void assign(const Filter& other) override {
    const auto* relative = dynamic_cast<const GaussianSumFilter*>(&other);
    if (relative == nullptr || &relative->transition_.mixed() != &transition_.mixed()) {
      throw InvalidArgument("a filter can only be assigned a relative by clone");
    }
    run_ = relative->run_;
  }

 private:
  struct Reader {
    MixtureStep step;
    MixtureResiduals residuals;
    Evaluator range;
  };

  /// All that depends on the steps taken.
  struct Run {
    GaussianSum belief;
    double log_likelihood = 0;
    OutsideSteps outside;
  };

  void adopt_next() {
    normalise_sum(next_);
    merge_if_alike(next_, alike_distance_);
    reduce_sum(*context_, next_, components_);
    run_.belief.swap(next_);
  }

  bool is_outside(const Relation& relation, Evaluator& range, std::span<const double> values) {
    if (relation.inputs() == 0) return false;
    range.set_values(values.data());
    mean_of_parts(run_.belief.from(0), merged_.mean);
    return range.outside_training(merged_.mean.data());
  }

  Context* context_;
  System system_;
  int components_;
  double alike_distance_;
  double gate_tail_;
  Gate gate_;
  MixtureStep transition_;
  Evaluator transition_range_;
  std::vector<Reader> sensors_;
  Run run_;
  GaussianSum next_;
  WeightedGaussian merged_;
  Estimate estimate_;
};

}  // namespace

std::string mixture_filter_obstacle(const System& system) {
  const auto obstacle = [](const Relation& relation, bool update, const std::string& name) {
    const std::string cause = mixture_obstacle(relation, update);
    return cause.empty() ? cause : name + ": " + cause;
  };
  std::string found = obstacle(*system.definition().prior, false, "the prior");
  if (found.empty()) found = obstacle(system.transition(), false, "the transition");
  for (const Sensor& sensor : system.sensors()) {
    if (found.empty()) found = obstacle(*sensor.relation, true, "sensor \"" + sensor.name + '"');
  }
  return found;
}

std::unique_ptr<MixtureFilter> make_mixture_filter(Context& context, const System& system,
                                                   const FilterOptions& options) {
  return std::make_unique<GaussianSumFilter>(context, system, checked_for_mixture(system, options));
}

}  // namespace credent
