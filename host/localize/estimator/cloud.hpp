#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "host/filter/particles/store.hpp"
#include "host/filter/particles/summary.hpp"
#include "host/localize/estimator/modes.hpp"
#include "host/localize/estimator/motion.hpp"
#include "host/localize/estimator/pose_stages.hpp"

namespace credent {

/// A robot's particles on a device, in the grid's frame. One of `scatter`, `place` and `drive`
/// queues a move, which then runs with `weigh` as one pass. Nothing allocates on the CPU.
class Cloud {
 public:
  /// `noise` counts the draws, and may be shared with another cloud.
  Cloud(Context& context, const Grid& grid, const PoseStages& stages, std::int64_t capacity,
        kernels::NoiseKey& noise);

  /// Over all free cells.
  void scatter(std::int64_t count);
  /// `factor` times its transpose is the covariance.
  void place(const Pose& mean, const Eigen::Matrix3d& factor, std::int64_t count);
  /// Resamples first.
  void drive(const Step& step, std::int64_t count);

  /// Without returns, all weights are equal.
  void weigh();
  void weigh(const Returns& returns);
  void weigh(const Returns& returns, const Blur& blur);

  /// Brings all below up to date with the last `weigh`. `whole` keeps the cloud as one mode.
  void summarise(bool whole = false);

  /// Forgets which of the modes is how likely, and leaves a sample's worth of particles.
  void level_modes();

  [[nodiscard]] std::int64_t count() const { return pass_.count; }
  [[nodiscard]] double effective_size() const { return summary_.effective_size; }
  [[nodiscard]] const PoseSample& sample() const { return sample_; }
  /// The heaviest first.
  [[nodiscard]] const std::vector<Mode>& modes() const { return modes_; }
  /// How many bins of this size the particles would occupy after `step`.
  [[nodiscard]] double bins_after(const Step& step, double side, double angle);

 private:
  template <class Constants>
  void queue_move(const ParticleStage& stage, const Constants& constants, std::int64_t count);
  void queue_resampling(Pass& pass, std::int64_t count, double shift);
  [[nodiscard]] void* queue_sensor(const ParticleStage& stage);

  const Grid& grid_;
  const PoseStages& stages_;
  kernels::NoiseKey& noise_;
  PassConstants constants_;
  ParticleStore store_;
  Pass pass_;
  /// The heading about which the totals are taken.
  double centre_ = 0;
  Eigen::VectorXd no_offset_;
  ParticleSummary summary_;
  PoseSample sample_;
  Eigen::MatrixXf levelled_;
  PoseBins bins_;
  std::vector<Mode> modes_;
};

}  // namespace credent
