#include "host/localize/estimator/cloud.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/body/grain.hpp"

namespace credent {
namespace {

using kernels::pose_states;

constexpr std::uint64_t heading_bit = 1 << 2;

kernels::PoseGaussian pose_gaussian(const Pose& mean, const Eigen::Matrix3d& factor) {
  kernels::PoseGaussian gaussian{};
  Eigen::Map<Eigen::Vector3f>(gaussian.mean) =
      Eigen::Vector3d(mean.x, mean.y, mean.heading).cast<float>();
  Eigen::Map<Eigen::Matrix3f>(gaussian.factor[0]) = factor.transpose().cast<float>();
  return gaussian;
}

}  // namespace

Cloud::Cloud(Context& context, const Grid& grid, const PoseStages& stages, std::int64_t capacity,
             kernels::NoiseKey& noise)
    : grid_(grid),
      stages_(stages),
      noise_(noise),
      constants_(sizeof(double) + sizeof(kernels::ScatterConstants) +
                 sizeof(kernels::DriveConstants) + sizeof(float) * (1 + pose_states) +
                 stages.laser().constant_bytes()),
      store_(context, pose_states, heading_bit, capacity, constants_.capacity()),
      no_offset_(Eigen::VectorXd::Zero(pose_states)),
      summary_(pose_states),
      sample_(sample_size, 3),
      levelled_(Eigen::MatrixXf::Ones(sample_size, pose_states)) {
  modes_.reserve(PoseBins::most_modes);
}

template <class Constants>
void Cloud::queue_move(const ParticleStage& stage, const Constants& constants, std::int64_t count) {
  ++noise_.step;
  *static_cast<Constants*>(constants_.add(pass_.move, noise_, sizeof(constants))) = constants;
  pass_.mover = &stage;
  pass_.count = count;
}

void Cloud::queue_resampling(Pass& pass, std::int64_t count, double shift) {
  *static_cast<double*>(constants_.add(pass.resample, {}, sizeof(double))) = shift;
  pass.source_count = pass.count;
  pass.count = count;
  pass.states = 1 - pass.states;
}

void Cloud::scatter(std::int64_t count) {
  const std::uint64_t cells = grid_.free_cells().size();
  queue_move(stages_.scatter(),
             kernels::ScatterConstants{{}, std::max<std::uint64_t>((cells << 32) / count, 1)},
             count);
}

void Cloud::place(const Pose& mean, const Eigen::Matrix3d& factor, std::int64_t count) {
  // The rounding errors of a far origin then do not reach the particles.
  const Pose coarse{kernels::snapped(mean.x, 0x1p-10), kernels::snapped(mean.y, 0x1p-10),
                    mean.heading};
  centre_ = mean.heading;
  queue_move(stages_.scatter(), kernels::ScatterConstants{pose_gaussian(coarse, factor), 0}, count);
}

void Cloud::drive(const Step& step, std::int64_t count) {
  // Multiples of the golden ratio spread evenly, and the particles' order is random already.
  queue_resampling(pass_, count,
                   std::fmod(static_cast<double>(noise_.step) * std::numbers::phi, 1));
  centre_ += step.mean.heading;
  const kernels::DriveConstants constants{pose_gaussian(step.mean, step.factor),
                                          static_cast<float>(step.start_reversing),
                                          static_cast<float>(step.keep_reversing)};
  queue_move(stages_.drive(), constants, count);
}

void* Cloud::queue_sensor(const ParticleStage& stage) {
  pass_.sensor = &stage;
  return constants_.add(pass_.sense, {}, stage.constant_bytes());
}

void Cloud::weigh(const Returns& returns) {
  if (returns.size() > 0) stages_.write(returns, queue_sensor(stages_.laser()));
  weigh();
}

void Cloud::weigh(const Returns& returns, const Blur& blur) {
  stages_.write(returns, blur, queue_sensor(stages_.field()));
  weigh();
}

void Cloud::weigh() {
  const float levels[1 + pose_states] = {0, 0, 0, static_cast<float>(centre_), 0};
  std::copy_n(levels, 1 + pose_states,
              static_cast<float*>(constants_.add(pass_.weigh, {}, sizeof(levels))));
  store_.run(pass_, constants_);
  summary_.read(store_.weighed(), no_offset_, heading_bit, levels + 1);
  centre_ = summary_.estimate.mean[2];
  pass_ = {pass_.count, pass_.states, 1 - pass_.weights};
  constants_.clear();
}

void Cloud::summarise(bool whole) {
  // The other copy of the states is idle until the next step.
  Pass sampling = pass_;
  queue_resampling(sampling, sample_size, 0.5);
  store_.run(sampling, constants_);
  constants_.clear();
  store_.download_states(sampling, sample_);
  for (float& heading : sample_.col(2)) {
    if (std::abs(heading) > 3.1416F) heading = std::remainder(heading, 6.2831853F);
  }
  bins_.find_modes(sample_, 2.5 * grid_.tolerance(), modes_);

  // The totals have less noise than the sample, unless a far mode that it missed drags them away.
  const Estimate& all = summary_.estimate;
  const Eigen::Matrix3d covariance = all.covariance.topLeftCorner<3, 3>();
  const bool alike = (covariance.diagonal() - 1.3 * modes_[0].covariance.diagonal()).maxCoeff() < 0;
  if (whole || (modes_.size() == 1 && alike)) {
    modes_.assign(1, {1, {all.mean[0], all.mean[1], all.mean[2]}, covariance});
  }
}

void Cloud::level_modes() {
  summarise();
  bins_.level(sample_, levelled_);
  pass_.count = sample_size;
  store_.upload_states(pass_, levelled_);
  weigh();
}

double Cloud::bins_after(const Step& step, double side, double angle) {
  // A step widens the bins of one mode by as much as the dominant one's volume grows.
  const Eigen::Matrix3d& covariance = modes_[0].covariance;
  const Eigen::Vector3d added = step.factor.rowwise().squaredNorm();
  const double position = (covariance(0, 0) + covariance(1, 1)) / 2 + side * side / 12;
  const double heading = covariance(2, 2) + angle * angle / 12;
  return bins_.occupied(sample_, side, angle) * (1 + (added[0] + added[1]) / 2 / position) *
         std::sqrt(1 + added[2] / heading);
}

}  // namespace credent
