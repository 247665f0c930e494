#include "host/filter/particles/bootstrap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/reduce/optimal_sample.hpp"
#include "host/filter/particles/conversion.hpp"
#include "host/filter/particles/innovations.hpp"
#include "host/filter/particles/tempering.hpp"
#include "host/filter/step_checks.hpp"

namespace credent {
namespace {

/// In nats below a perfect fit, beyond one for each entry: a lone residual of ten deviations.
constexpr double unexplained_deficit = 50;
constexpr int unexplained_until_lost = 5;
/// Weights have collapsed below this effective size, or this share of fewer particles.
constexpr double collapsed_size = 50;
constexpr double collapsed_share = 0.005;
/// The cause is a sharp sensor, and no rare reading, if the squared residual is under this for each
/// entry, and the belief is this many times wider than the noise.
constexpr double plausible_square = 20;
constexpr double least_sharpness = 20;
/// Without measurements, the origin is checked against the particles after this many predictions.
constexpr int most_unweighed_predictions = 4;

/// Checks the options, and gives the count.
std::int64_t checked_count(const FilterOptions& options, const BootstrapParts& parts) {
  const ParticleOptions& own = options.particles;
  const int states = parts.model.dimension;
  const bool weak = own.resampling == Resampling::weak;
  const std::int64_t count = own.count.value_or(weak ? 500 : 10'000);
  const std::int64_t most = weak ? max_optimal_points : max_particles;
  if (count < 1 || count > most) {
    throw InvalidArgument(fmt::format("particles must be from 1 to {}{}; got {}", most,
                                      weak ? " with weak resampling" : "", count));
  }
  if (!(own.threshold >= 0 && own.threshold <= 1)) {
    throw InvalidArgument(
        fmt::format("the resampling threshold must be from 0 to 1; got {}", own.threshold));
  }
  if ((own.quantum.size() > 1 && own.quantum.size() != states) ||
      !(own.quantum.array() > 0).all()) {
    throw InvalidArgument(fmt::format(
        "the quantum must be one positive number, or one for each of the {} states", states));
  }
  if (options.gate != 0 && (parts.system == nullptr || !own.innovations)) {
    throw InvalidArgument("a particle filter's gate needs a system file, and innovations");
  }
  if (weak) {
    const WeakOptions resolved =
        own.weak.resolved(Eigen::VectorXd::Zero(states), Eigen::MatrixXd::Identity(states, states));
    if (!(resolved.blur.diagonal().array() > 0).all()) {
      throw InvalidArgument("weak resampling needs a blur above zero");
    }
  }
  return count;
}

class BootstrapFilter final : public ParticleFilter {
 public:
  BootstrapFilter(Context& context, BootstrapParts parts, const FilterOptions& options,
                  std::int64_t count)
      : context_(context),
        options_(options.particles),
        values_(parts.values.size()),
        particles_(context, std::move(parts.model), parts.values, count, count, options.seed),
        smoothing_(particles_.model().dimension),
        gaussian_{.angles = particles_.model().angles} {
    if (parts.system != nullptr) observer_.emplace(*parts.system, options);
    for (const int outputs : parts.outputs) {
      innovations_.push_back(
          {.residual = Eigen::VectorXd(outputs), .deviation = Eigen::VectorXd(outputs)});
    }
    run_.unexplained.resize(parts.outputs.size());
    run_.mean = particles_.summary().estimate.mean;
    if (particles_.model().map && !reweigh(parts.values)) {
      throw InvalidArgument(fmt::format(
          "the map rules out all {} draws from the prior; move the prior, or use more particles",
          count));
    }
  }

  void predict(std::span<const double> values) override {
    check_size("the array of values", values.size(), values_);
    context_.poll();
    resample_if_due();
    particles_.propagate(values);
    ++run_.predictions;
    count_outside(-1, values);
    if (++run_.unweighed == most_unweighed_predictions || particles_.model().map) reweigh(values);
  }

  const Innovation& update(int sensor, std::span<const double> measured,
                           std::span<const double> values) override {
    check_sensor(sensor, innovations_.size());
    Innovation& innovation = innovations_[sensor];
    check_size("the measurement", measured.size(), innovation.residual.size());
    check_size("the array of values", values.size(), values_);
    const auto present = std::count_if(measured.begin(), measured.end(),
                                       [](double entry) { return !std::isnan(entry); });
    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    innovation.residual.setConstant(unknown);
    innovation.deviation.setConstant(unknown);
    innovation.squared_distance = present == 0 ? 0 : unknown;
    if (present == 0) return conclude(innovation, UpdateOutcome::missing);

    resample_if_due();
    const bool compares = observer_ && options_.innovations;
    const ParticleStage& stage = *particles_.model().sensors[sensor];
    Weighing weighing = particles_.weigh(&stage, values, measured, compares);
    if (compares && observer_->compare(sensor, measured, values.data(),
                                       particles_.summary().estimate, innovation)) {
      return conclude(innovation, UpdateOutcome::gated);
    }
    double least = weighing.log_peak - unexplained_deficit - static_cast<double>(present);
    if (compares && collapses(weighing) &&
        innovation.squared_distance < plausible_square * static_cast<double>(present) &&
        observer_->sharpness(sensor, values.data(), estimate().mean.data(), innovation) >
            least_sharpness) {
      if (const auto log_likelihood = update_by_tempering(particles_, stage, values, measured)) {
        (void)particles_.weigh(nullptr, {}, {});
        weighing.log_likelihood = least = *log_likelihood;
      }
    }
    const bool possible = std::isfinite(weighing.log_likelihood);
    int& misses = run_.unexplained[sensor];
    if (possible && !(weighing.log_likelihood < least)) {
      misses = 0;
    } else if (misses < unexplained_until_lost || !possible) {
      misses = std::min(misses + 1, unexplained_until_lost);
      return conclude(innovation, UpdateOutcome::unexplained);
    }
    accept();
    count_outside(sensor, values);
    return conclude(innovation, UpdateOutcome::used, weighing.log_likelihood);
  }

  const Estimate& estimate() override { return particles_.summary().estimate; }

  double log_density(std::span<const double> state) override {
    check_size("the state", state.size(), particles_.model().dimension);
    gaussian_of(estimate(), gaussian_);
    return gaussian_log_density(gaussian_, state);
  }

  [[nodiscard]] double log_likelihood() const override { return run_.log_likelihood; }
  [[nodiscard]] std::int64_t steps_outside_training() const override { return run_.outside; }

  [[nodiscard]] std::unique_ptr<Filter> clone() const override {
    return std::make_unique<BootstrapFilter>(*this);
  }

  void assign(const Filter& other) override {
    const auto* relative = dynamic_cast<const BootstrapFilter*>(&other);
    if (relative == nullptr)
      throw InvalidArgument("a filter can only be assigned a relative by clone");
    particles_ = relative->particles_;
    run_ = relative->run_;
  }

  PointSet particles() override {
    const PointSet deviations = particles_.deviations();
    Eigen::MatrixXd points = deviations.points().rowwise() + estimate().mean.transpose();
    Eigen::VectorXd point;
    for (auto row : points.rowwise()) {
      point = row;
      wrap_angles(particles_.model().angles, point);
      row = point;
    }
    return PointSet(std::move(points), deviations.weights());
  }

  GaussianMixture mixture(int components) override {
    return to_mixture(context_, particles_, options_.quantum, components);
  }

  double effective_size() override { return particles_.summary().effective_size; }
  [[nodiscard]] std::int64_t resamplings() const override { return run_.resamplings; }

 private:
  /// All beside the particles that depends on the steps taken.
  struct Run {
    double log_likelihood = 0;
    /// Resampling waits for the next step, since the weighted particles give the better estimate.
    bool resampling_due = false;
    std::int64_t resamplings = 0;
    std::int64_t predictions = 0;
    int unweighed = 0;
    /// For each sensor, how many measurements in a row.
    std::vector<int> unexplained;
    /// When the weights last changed.
    Eigen::VectorXd mean;
    std::int64_t outside = 0;
    std::int64_t last_outside = -1;
  };

  const Innovation& conclude(Innovation& innovation, UpdateOutcome outcome,
                             double log_likelihood = 0) {
    innovation.outcome = outcome;
    innovation.log_likelihood = log_likelihood;
    run_.log_likelihood += log_likelihood;
    return innovation;
  }

  /// Whether the weights rest on a few particles, in a filter that may resample.
  [[nodiscard]] bool collapses(const Weighing& weighing) const {
    const double share = std::min(collapsed_share, options_.threshold);
    const double least = std::min(collapsed_size, share * static_cast<double>(particles_.count()));
    return weighing.effective_size > 0 && weighing.effective_size < least;
  }

  void accept() {
    particles_.accept();
    const ParticleSummary& summary = particles_.summary();
    run_.mean = summary.estimate.mean;
    run_.unweighed = 0;
    run_.resampling_due =
        summary.effective_size < options_.threshold * static_cast<double>(particles_.count());
  }

  /// By the map if there is one. A map that rules out every particle is ignored for this step.
  bool reweigh(std::span<const double> values) {
    run_.unweighed = 0;
    const ParticleStage* map = particles_.model().map.get();
    if (!std::isfinite(particles_.weigh(map, values, {}).log_likelihood)) return false;
    accept();
    return true;
  }

  void resample_if_due() {
    if (!run_.resampling_due) return;
    if (options_.resampling == Resampling::weak) {
      resample_weakly(context_, particles_, options_.weak);
    } else if (options_.resampling == Resampling::ldq) {
      smoothing_.choose(estimate().covariance, options_.quantum);
      particles_.resample(Resampling::systematic, particles_.count());
      particles_.jitter(smoothing_);
    } else {
      particles_.resample(options_.resampling, particles_.count());
    }
    run_.resampling_due = false;
    ++run_.resamplings;
  }

  /// A prediction and the updates that follow it count once.
  void count_outside(int sensor, std::span<const double> values) {
    if (!observer_ || run_.last_outside == run_.predictions ||
        !observer_->outside_training(sensor, values.data(), run_.mean.data())) {
      return;
    }
    run_.last_outside = run_.predictions;
    ++run_.outside;
  }

  Context& context_;
  ParticleOptions options_;
  std::size_t values_;
  ParticleSet particles_;
  ParticleSmoothing smoothing_;
  FactoredGaussian gaussian_;
  std::optional<SystemObserver> observer_;
  std::vector<Innovation> innovations_;
  Run run_;
};

}  // namespace

std::unique_ptr<ParticleFilter> make_bootstrap_filter(Context& context, BootstrapParts parts,
                                                      const FilterOptions& options) {
  const std::int64_t count = checked_count(options, parts);
  return std::make_unique<BootstrapFilter>(context, std::move(parts), options, count);
}

}  // namespace credent
