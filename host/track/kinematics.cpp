#include "host/track/kinematics.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <cmath>

#include "credent/core/error.hpp"
#include "kernels/args/gating.hpp"

namespace credent {
namespace {

/// Keeps the squares of positions, and the products of variances, within range.
constexpr double largest_position = 1e50;

LinearModel at_rest(const TrackModel& model) {
  if (!model.motion) throw InvalidArgument("the tracker's model has no motion");
  const Eigen::Index n = model.observation.cols();
  if (model.observation.rows() > kernels::most_gated_entries) {
    throw InvalidArgument(fmt::format("detections have {} entries, but may have at most {}",
                                      model.observation.rows(), kernels::most_gated_entries));
  }
  return {Eigen::MatrixXd::Identity(n, n), Eigen::MatrixXd::Zero(n, n), model.observation,
          model.observation_covariance};
}

bool has_full_rank(const Eigen::MatrixXd& factor) {
  for (Eigen::Index i = 0; i < factor.rows(); ++i) {
    const double own = factor(i, i);
    if (!(own > 1e-7 * factor.row(i).norm() && own > 1 / largest_position)) return false;
  }
  return true;
}

}  // namespace

Kinematics::Kinematics(const TrackModel& model)
    : motion_(model.motion),
      scale_entry_(model.scale_entry),
      model_(at_rest(model)),
      last_covariance_(Eigen::MatrixXd::Zero(states(), states())),
      motion_noise_(last_covariance_),
      detection_noise_(model_.observation.outputs.noise) {
  if (!has_full_rank(detection_noise_)) {
    throw InvalidArgument("the noise of a detection must be positive in every direction");
  }
  if (scale_entry_ && (*scale_entry_ < 0 || *scale_entry_ >= measured())) {
    throw InvalidArgument(fmt::format("the scale_entry is {}, but must lie from 0 to {}",
                                      *scale_entry_, measured() - 1));
  }
  const Eigen::MatrixXd& observation = model.observation;
  const Eigen::LLT<Eigen::MatrixXd> gram(observation * observation.transpose());
  if (gram.info() != Eigen::Success || !has_full_rank(gram.matrixL())) {
    throw InvalidArgument("the rows of the observation matrix are not independent");
  }
  inverse_ = gram.solve(observation).transpose();
  const Eigen::MatrixXd rest =
      Eigen::MatrixXd::Identity(states(), states()) - inverse_ * observation;
  const FactoredGaussian birth = factored_prior(model.birth, states(), 0);
  unmeasured_ = {rest * birth.mean, Eigen::MatrixXd::Zero(states(), states())};
  widen_factor(rest * birth.factor, unmeasured_.factor);
}

void Kinematics::read(const Detections& detections, FactoredScan& scan) {
  const Eigen::Index count = detections.positions.rows();
  const int m = measured();
  const bool own_noise = detections.covariances.size() > 0;
  if (count > 0) check_shape("the array of positions", detections.positions, count, m);
  if (own_noise) check_shape("the array of covariances", detections.covariances, m, count * m);
  scan.positions.resize(m, count);
  scan.noises.resize(m, count * m);
  scan.scales.setOnes(count);
  for (Eigen::Index row = 0; row < count; ++row) {
    const auto reject = [&](const char* problem) {
      throw InvalidArgument(fmt::format("detection {}: {}", row, problem));
    };
    scan.positions.col(row) = detections.positions.row(row);
    if (!(scan.positions.col(row).array().abs() <= largest_position).all()) {
      reject("its position is not finite, or beyond 1e50");
    }
    if (scale_entry_) scan.scales[row] = scan.positions(*scale_entry_, row);
    if (!(scan.scales[row] > 1 / largest_position)) reject("its size is not positive");
    if (!own_noise) {
      scan.noises.middleCols(row * m, m) = scan.scales[row] * detection_noise_;
    } else if (factor_of(detections.covariances.middleCols(row * m, m), factor_) &&
               has_full_rank(factor_)) {
      scan.noises.middleCols(row * m, m) = factor_;
    } else {
      reject("its covariance is not symmetric and positive definite");
    }
  }
}

double Kinematics::scale_of(const Eigen::VectorXd& state) const {
  return scale_entry_ ? std::abs(model_.observation.matrix.row(*scale_entry_).dot(state)) : 1;
}

void Kinematics::set_elapsed(double elapsed) {
  transition_.setZero(states(), states());
  covariance_.setZero(states(), states());
  motion_(elapsed, transition_, covariance_);
  check_shape("the transition matrix", transition_, states(), states());
  check_shape("the transition covariance", covariance_, states(), states());
  if (transition_ == model_.transition.matrix && covariance_ == last_covariance_) return;
  model_.set_transition(transition_, covariance_);
  last_covariance_ = covariance_;
  motion_noise_ = model_.transition.outputs.noise;
}

bool Kinematics::predict(double scale, FactoredGaussian& belief) {
  if (scale_entry_) model_.transition.outputs.noise = scale * motion_noise_;
  return predict_gaussian(model_.transition.near(belief), belief);
}

const Linearisation& Kinematics::expected(const FactoredGaussian& belief) {
  return model_.observation.near(belief);
}

void Kinematics::update(const FactoredScan& scan, int row, FactoredGaussian& belief) {
  model_.observation.outputs.noise = scan.noise(row);
  const double* position = scan.positions.col(row).data();
  update_gaussian(expected(belief), {position, position + measured()}, Gate(), belief, innovation_);
}

void Kinematics::start(const FactoredScan& scan, int row, FactoredGaussian& belief) {
  belief.mean = unmeasured_.mean + inverse_.lazyProduct(scan.positions.col(row));
  belief.factor = scan.scales[row] * unmeasured_.factor;
  // Square, since that size is unrolled.
  columns_.setZero(states(), states());
  columns_.leftCols(measured()) = inverse_.lazyProduct(scan.noise(row));
  widen_factor(columns_, belief.factor);
}

void Kinematics::moments(std::span<const TrackHypothesis> parts, Estimate& estimate) {
  if (parts.size() == 1) return estimate_of(parts.front().belief, estimate);
  const int n = states();
  // About the first mean, so that a far origin rounds nothing away.
  const Eigen::VectorXd& origin = parts.front().belief.mean;
  estimate.mean.setZero(n);
  for (const auto& [weight, belief] : parts) estimate.mean += weight * (belief.mean - origin);
  estimate.mean += origin;
  estimate.covariance.setZero(n, n);
  part_.resize(n, n);
  for (const auto& [weight, belief] : parts) {
    covariance_of(belief.factor, part_);
    for (int j = 0; j < n; ++j) {
      const double offset = belief.mean[j] - estimate.mean[j];
      for (int i = 0; i < n; ++i) {
        estimate.covariance(i, j) +=
            weight * (part_(i, j) + (belief.mean[i] - estimate.mean[i]) * offset);
      }
    }
  }
}

}  // namespace credent
