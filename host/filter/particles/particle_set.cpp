#include "host/filter/particles/particle_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/gaussian_steps.hpp"
#include "kernels/body/grain.hpp"

namespace credent {
namespace {

/// A state's grain, in its deviations. The first measurement can be far sharper than the prior.
constexpr double grain_share = 0x1p-14;
constexpr double prior_grain_share = 0x1p-17;
/// The origin follows a mean that is further away than this, in deviations or for angles radians.
constexpr double most_deviations_away = 32;
constexpr double most_angle_away = 0.25;

/// Room for the parameters of the longest pass.
std::size_t constant_bytes_for(const ParticleModel& model) {
  std::size_t sensor = model.map ? model.map->constant_bytes() : 0;
  for (const auto& stage : model.sensors) sensor = std::max(sensor, stage->constant_bytes());
  const std::size_t d = model.dimension;
  return sensor + std::max(model.prior->constant_bytes(), model.transition->constant_bytes()) +
         sizeof(double) + sizeof(float) * (2 + 5 * d + 2 * d * d);
}

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
std::uint64_t scrambled(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

std::uint64_t host_word(const kernels::NoiseKey& key, std::uint64_t draw) {
  return scrambled(scrambled(key.seed) + 0x9e3779b97f4a7c15 * (key.step * max_states + draw));
}

/// Strictly between 0 and 1.
double host_uniform(const kernels::NoiseKey& key, int draw) {
  return (static_cast<std::uint32_t>(host_word(key, draw) >> 32) + 0.5) * 0x1p-32;
}

/// A multiple of `grain`, a power of two or 0, whose mean over `uniform` is `value`. An origin on
/// that grid takes the same steps wherever it is, and the dither keeps a slow drift from being
/// lost.
double dithered(long double value, double grain, double uniform) {
  constexpr int digits = std::numeric_limits<long double>::digits;
  constexpr auto scale = 3.0L * (1ULL << (digits - 2) / 2) * (1ULL << (digits - 1) / 2);
  const long double rounder = grain * scale;
  return static_cast<double>((value + (uniform - 0.5) * grain + rounder) - rounder);
}

}  // namespace

ParticleSet::ParticleSet(Context& context, ParticleModel model, std::span<const double> values,
                         std::int64_t count, std::int64_t capacity, std::uint64_t seed)
    : context_(context),
      model_(std::move(model)),
      capacity_(capacity),
      run_{.constants = PassConstants(constant_bytes_for(model_)),
           .key = {seed, 0},
           .origin = Eigen::VectorXd::Zero(model_.dimension),
           .grain = Eigen::VectorXd::Zero(model_.dimension),
           .summary = ParticleSummary(model_.dimension),
           .weighed = ParticleSummary(model_.dimension)},
      store_(context, model_.dimension, model_.angles, capacity, run_.constants.capacity()),
      bases_(model_.dimension) {
  forget_weights(count);
  queue_move(*model_.prior, values);
  if (!std::isfinite(weigh(nullptr, values, {}).log_likelihood)) {
    throw InvalidArgument("no draw from the prior is finite in float32");
  }
  accept();
  run_.grain *= prior_grain_share / grain_share;
}

ParticleSet::ParticleSet(const ParticleSet& other)
    : context_(other.context_),
      model_(other.model_),
      capacity_(other.capacity_),
      run_(other.run_),
      store_(context_, model_.dimension, model_.angles, capacity_, run_.constants.capacity()),
      bases_(other.bases_) {
  store_.copy(other.store_, run_.next);
}

ParticleSet& ParticleSet::operator=(const ParticleSet& other) {
  if (this == &other) return *this;
  if (model_.prior != other.model_.prior || capacity_ != other.capacity_) {
    throw InvalidArgument("a filter can only be assigned a relative by clone");
  }
  run_ = other.run_;
  store_.copy(other.store_, run_.next);
  return *this;
}

kernels::NoiseKey ParticleSet::next_key() {
  ++run_.key.step;
  return run_.key;
}

std::uint64_t ParticleSet::draw_word() { return host_word(next_key(), 0); }

StageInputs ParticleSet::inputs(std::span<const double> values,
                                std::span<const double> measurement) const {
  return {values, measurement, std::span(run_.origin.data(), model_.dimension),
          std::span(run_.grain.data(), model_.dimension)};
}

void ParticleSet::propagate(std::span<const double> values) {
  if (run_.next.move) run_queue();
  queue_move(*model_.transition, values);
}

void ParticleSet::queue_move(const ParticleStage& stage, std::span<const double> values) {
  const kernels::NoiseKey key = next_key();
  StageOutputs outputs{run_.constants.add(run_.next.move, key, stage.constant_bytes()), bases_};
  stage.prepare(inputs(values, {}), outputs);
  const auto finite = [](long double base) { return std::isfinite(static_cast<double>(base)); };
  if (!std::all_of(bases_.begin(), bases_.end(), finite)) {
    run_.constants.remove(run_.next.move);
    --run_.key.step;
    throw InvalidArgument(
        "the new state is not finite; look for a missing value, a division by zero or an overflow");
  }
  for (int i = 0; i < model_.dimension; ++i) {
    run_.origin[i] = dithered(bases_[i], run_.grain[i], host_uniform(key, i));
  }
  if (model_.angles != 0) wrap_angles(model_.angles, run_.origin);
  run_.next.mover = &stage;
  run_.summary_holds = false;
}

float* ParticleSet::queue_levels(Pass::Place& place) {
  auto* levels =
      static_cast<float*>(run_.constants.add(place, {}, sizeof(float) * (1 + model_.dimension)));
  levels[0] = static_cast<float>(run_.log_heaviest);
  std::fill_n(levels + 1, model_.dimension, 0.0F);
  return levels + 1;
}

void ParticleSet::run_queue() {
  Pass& next = run_.next;
  store_.run(next, run_.constants);
  next = {next.count, next.states, next.weights, next.weighted};
  run_.constants.clear();
}

Weighing ParticleSet::weigh(const ParticleStage* stage, std::span<const double> values,
                            std::span<const double> measurement, bool summarise) {
  StageOutputs outputs;
  if (stage != nullptr) {
    outputs.constants = run_.constants.add(run_.next.sense, next_key(), stage->constant_bytes());
    stage->prepare(inputs(values, measurement), outputs);
    run_.next.sensor = stage;
  }
  summarise = summarise && !run_.summary_holds;
  if (summarise) queue_levels(run_.next.summarise);
  queue_levels(run_.next.weigh);
  run_queue();
  if (summarise) {
    run_.summary.read(store_.summarised(), run_.origin, model_.angles, nullptr);
    run_.summary_holds = true;
  }
  run_.weighed.read(store_.weighed(), run_.origin, model_.angles, nullptr);
  return {run_.weighed.log_weight - run_.log_total, outputs.log_peak,
          std::isfinite(run_.weighed.log_weight) ? run_.weighed.effective_size : 0};
}

void ParticleSet::accept() {
  std::swap(run_.summary, run_.weighed);
  run_.summary_holds = true;
  run_.log_heaviest = run_.summary.log_heaviest;
  run_.log_total = run_.summary.log_weight - run_.log_heaviest;
  run_.next.weights = 1 - run_.next.weights;
  run_.next.weighted = true;
  follow_particles();
}

// Grain and shift are coarse, so that the last bits of the summary almost never decide them.
void ParticleSet::follow_particles() {
  float shift[max_states];
  bool shifted = false;
  for (int i = 0; i < model_.dimension; ++i) {
    const bool angle = (model_.angles >> i & 1) != 0;
    const double deviation = std::sqrt(run_.summary.estimate.covariance(i, i));
    double& offset = run_.summary.offset[i];
    double& grain = run_.grain[i];
    // A collapse to one particle does not take the grain away.
    if (!angle) grain = kernels::power_of_two_within(std::max(deviation * grain_share, grain / 16));
    const double reach = angle ? most_angle_away : most_deviations_away * deviation;
    const double step = angle ? most_angle_away : std::max(deviation, grain);
    shift[i] = std::abs(offset) > reach ? static_cast<float>(kernels::snapped(offset, step)) : 0;
    shifted = shifted || shift[i] != 0;
    run_.origin[i] += shift[i];
    offset -= shift[i];
  }
  if (!shifted) return;
  void* numbers = run_.constants.add(run_.next.recentre, {}, sizeof(float) * model_.dimension);
  std::copy_n(shift, model_.dimension, static_cast<float*>(numbers));
}

void ParticleSet::forget_weights(std::int64_t count) {
  if (count < 1 || count > capacity_) {
    throw InvalidArgument("a particle set holds from one particle up to its capacity");
  }
  run_.next.count = count;
  run_.next.weighted = false;
  run_.log_heaviest = 0;
  run_.log_total = std::log(static_cast<double>(count));
  run_.summary_holds = false;
}

void ParticleSet::resample(Resampling scheme, std::int64_t count) {
  Pass& next = run_.next;
  if (!next.weighted) {
    (void)summary();
    (void)weigh(nullptr, {}, {});
    accept();
  }
  if (next.move || next.jitter) run_queue();
  const std::int64_t source_count = next.count;
  forget_weights(count);
  const kernels::NoiseKey key = next_key();
  *static_cast<double*>(run_.constants.add(next.resample, key, sizeof(double))) =
      host_uniform(key, 0);
  next.scheme = scheme;
  next.source_count = source_count;
  next.states = 1 - next.states;
}

void ParticleSet::jitter(const ParticleSmoothing& smoothing) {
  if (run_.next.move || run_.next.jitter) run_queue();
  const std::size_t d = model_.dimension;
  auto* numbers = static_cast<float*>(
      run_.constants.add(run_.next.jitter, next_key(), sizeof(float) * (2 * d + 2 * d * d)));
  const auto append = [&](const auto& values) {
    numbers = std::transform(values.data(), values.data() + values.size(), numbers,
                             [](double value) { return static_cast<float>(value); });
  };
  append(run_.summary.offset);
  append(run_.summary.offset);
  append(smoothing.shrink);
  append(smoothing.spread);
  run_.summary_holds = false;
}

const ParticleSummary& ParticleSet::summary() {
  ParticleSummary& summary = run_.summary;
  if (!run_.summary_holds) {
    queue_levels(run_.next.summarise);
    run_queue();
    summary.read(store_.summarised(), run_.origin, model_.angles, nullptr);
    run_.summary_holds = true;
  }
  if (!std::isfinite(summary.log_weight)) {
    throw InvalidArgument(
        "no particle is finite; look in the transition for a division by zero, a root or logarithm "
        "of a negative number, a negative variance, or a state beyond the range of float32");
  }
  if (summary.rough) {
    float centres[max_states];
    for (int i = 0; i < model_.dimension; ++i) centres[i] = static_cast<float>(summary.offset[i]);
    std::copy_n(centres, model_.dimension, queue_levels(run_.next.summarise));
    run_queue();
    summary.read(store_.summarised(), run_.origin, model_.angles, centres);
    summary.rough = false;
  }
  return summary;
}

PointSet ParticleSet::deviations() {
  const Eigen::VectorXd& mean = summary().offset;
  if (run_.next.recentre) run_queue();
  const Eigen::MatrixXf states = store_.download_states(run_.next);
  const Eigen::VectorXf log_weights = store_.download_log_weights(run_.next);
  Eigen::MatrixXd points(states.rows(), states.cols());
  Eigen::VectorXd weights(states.rows());
  Eigen::VectorXd point(states.cols());
  Eigen::Index kept = 0;
  for (Eigen::Index n = 0; n < states.rows(); ++n) {
    point = states.row(n).transpose().cast<double>() - mean;
    weights[kept] = std::exp(log_weights[n] - run_.log_heaviest);
    if (weights[kept] == 0 || !point.allFinite()) continue;
    wrap_angles(model_.angles, point);
    points.row(kept++) = point;
  }
  return PointSet(points.topRows(kept), weights.head(kept));
}

void ParticleSet::replace(const Eigen::MatrixXd& deviations) {
  place(deviations.rowwise() + summary().offset.transpose());
}

void ParticleSet::place(const Eigen::MatrixXd& offsets) {
  const Pass& next = run_.next;
  if (next.recentre || next.resample || next.jitter || next.move) run_queue();
  forget_weights(offsets.rows());
  store_.upload_states(next, offsets.cast<float>());
}

Eigen::ArrayXd ParticleSet::log_factors(const ParticleStage& stage, std::span<const double> values,
                                        std::span<const double> measurement) {
  (void)weigh(&stage, values, measurement);
  Pass weighed = run_.next;
  weighed.weights = 1 - weighed.weights;
  weighed.weighted = true;
  return store_.download_log_weights(weighed).cast<double>();
}

}  // namespace credent
