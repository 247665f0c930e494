#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/mixture/point_set.hpp"
#include "host/filter/particles/store.hpp"
#include "host/filter/particles/summary.hpp"

namespace credent {

struct Weighing {
  /// ln Σ weight · likelihood, with weights that sum to one; −∞ if no particle has any.
  double log_likelihood;
  /// As the stage gave it.
  double log_peak;
  /// Of the new weights; 0 if there are none.
  double effective_size;
};

/// Weighted particles on a device, and the separate steps that filters are made of.
///
/// Steps that return nothing are only queued. They run with the next one that returns something, as
/// one pass: chunk by chunk on the CPU, and as one graph on a GPU. When they run changes no result.
class ParticleSet {
 public:
  /// Draws `count` particles from the prior. There can never be more than `capacity`.
  ParticleSet(Context& context, ParticleModel model, std::span<const double> values,
              std::int64_t count, std::int64_t capacity, std::uint64_t seed);
  ParticleSet(const ParticleSet& other);
  /// From a copy of this set, or the set that it is a copy of. Allocates nothing.
  ParticleSet& operator=(const ParticleSet& other);

  [[nodiscard]] const ParticleModel& model() const { return model_; }
  [[nodiscard]] std::int64_t count() const { return run_.next.count; }

  /// Applies the transition. Throws InvalidArgument, and changes nothing, if the origin would not
  /// be finite.
  void propagate(std::span<const double> values);

  /// Multiplies the weights by one of the model's sensors or its map, or with null only sums them
  /// up. Nothing changes until `accept`. With `summarise`, the same pass also finds `summary()`.
  [[nodiscard]] Weighing weigh(const ParticleStage* stage, std::span<const double> values,
                               std::span<const double> measurement, bool summarise = false);
  /// Adopts the weights of the last `weigh`, which found some likelihood. No other step than
  /// `summary` may come between.
  void accept();

  /// Replaces the particles by `count` copies of equal weight, by one of the first four schemes.
  void resample(Resampling scheme, std::int64_t count);
  /// About the mean in the last summary.
  void jitter(const ParticleSmoothing& smoothing);

  /// Valid until the next step. Throws InvalidArgument if no particle is finite.
  [[nodiscard]] const ParticleSummary& summary();
  /// Those that have weight, as their distances from the mean.
  [[nodiscard]] PointSet deviations();
  /// Makes particles of equal weight from such distances, one row each.
  void replace(const Eigen::MatrixXd& deviations);
  /// The same from their distances to `origin`, which only `propagate` and `accept` change.
  void place(const Eigen::MatrixXd& offsets);
  [[nodiscard]] const Eigen::VectorXd& origin() const { return run_.origin; }
  /// What `weigh` would add to the log weight of each particle that was just placed.
  [[nodiscard]] Eigen::ArrayXd log_factors(const ParticleStage& stage,
                                           std::span<const double> values,
                                           std::span<const double> measurement);

  /// A random number for a step on the host, which no other step shares.
  [[nodiscard]] std::uint64_t draw_word();

 private:
  /// All on the host that depends on the steps taken.
  struct Run {
    Pass next;
    PassConstants constants;
    kernels::NoiseKey key;
    Eigen::VectorXd origin;
    Eigen::VectorXd grain;
    /// Of the heaviest weight as stored, and of the sum of all over that one.
    double log_heaviest = 0;
    double log_total = 0;
    ParticleSummary summary;
    bool summary_holds = false;
    /// Of the last `weigh`.
    ParticleSummary weighed;
  };

  [[nodiscard]] kernels::NoiseKey next_key();
  [[nodiscard]] StageInputs inputs(std::span<const double> values,
                                   std::span<const double> measurement) const;
  void queue_move(const ParticleStage& stage, std::span<const double> values);
  /// Returns the centres, which are 0.
  float* queue_levels(Pass::Place& place);
  void run_queue();
  void follow_particles();
  void forget_weights(std::int64_t count);

  Context& context_;
  ParticleModel model_;
  std::int64_t capacity_;
  Run run_;
  ParticleStore store_;
  std::vector<long double> bases_;
};

}  // namespace credent
