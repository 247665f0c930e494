#include "host/track/kinematics.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/track/position_steps.hpp"
#include "kernels/args/gating.hpp"

namespace credent {
namespace {

/// Keeps the squares of positions, and the products of variances, within range.
constexpr double largest_position = 1e50;
/// Beyond this the general steps, in vector registers, are quicker wherever all states take part.
constexpr int most_scalar_states = 12;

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

/// False unless `covariance` is diagonal, and has variances of a usual size.
bool factor_diagonal(const double* covariance, int size, double* factor) {
  int zeros = 0;
  for (int k = 0; k < size * size; ++k) zeros += covariance[k] == 0 ? 1 : 0;
  std::fill_n(factor, size * size, 0);
  for (int k = 0; k < size * size; k += size + 1) {
    if (!(covariance[k] > 1e-90 && covariance[k] < 1e90)) return false;
    factor[k] = std::sqrt(covariance[k]);
  }
  return zeros == size * size - size;
}

}  // namespace

Kinematics::Kinematics(const TrackModel& model)
    : motion_(model.motion),
      scale_entry_(model.scale_entry),
      model_(at_rest(model)),
      measures_positions_(position_steps::suits_observation(model.observation)),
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
    for (int k = 0; k < m; ++k) {
      const double value = scan.positions(k, row) = detections.positions(row, k);
      if (!(std::abs(value) <= largest_position))
        reject("its position is not finite, or beyond 1e50");
    }
    if (scale_entry_) scan.scales[row] = scan.positions(*scale_entry_, row);
    if (!(scan.scales[row] > 1 / largest_position)) reject("its size is not positive");
    double* noise = &scan.noises(0, row * m);
    if (!own_noise) {
      for (int k = 0; k < m * m; ++k) noise[k] = scan.scales[row] * detection_noise_(k);
    } else if (!factor_diagonal(&detections.covariances(0, row * m), m, noise)) {
      if (!factor_of(detections.covariances.middleCols(row * m, m), factor_) ||
          !has_full_rank(factor_)) {
        reject("its covariance is not symmetric and positive definite");
      }
      std::copy_n(factor_.data(), m * m, noise);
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
  moves_by_rates_ = measures_positions_ && states() <= most_scalar_states &&
                    position_steps::suits_transition(transition_);
}

bool Kinematics::predict(double scale, FactoredGaussian& belief) {
  if (moves_by_rates_ && position_steps::predict(model_.transition.matrix, last_covariance_,
                                                 scale_entry_ ? scale : 1, belief)) {
    return true;
  }
  if (scale_entry_) model_.transition.outputs.noise = scale * motion_noise_;
  return predict_gaussian(model_.transition.near(belief), belief);
}

std::pair<Eigen::Ref<const Eigen::VectorXd>, Eigen::Ref<const Eigen::MatrixXd>>
Kinematics::expected(const FactoredGaussian& belief) {
  const int m = measured();
  if (measures_positions_) return {belief.mean.head(m), belief.factor.topLeftCorner(m, m)};
  const Linearisation& outputs = model_.observation.near(belief);
  return {outputs.mean, outputs.spread};
}

void Kinematics::update(const FactoredScan& scan, int row, FactoredGaussian& belief) {
  const RowShare only{row, 1};
  if (measures_positions_ && position_steps::update(scan, {&only, 1}, 0, belief)) return;
  model_.observation.outputs.noise = scan.noise(row);
  const double* position = scan.positions.col(row).data();
  update_gaussian(model_.observation.near(belief), {position, position + measured()}, Gate(),
                  belief, innovation_);
}

bool Kinematics::update_merged(const FactoredScan& scan, std::span<const RowShare> shares,
                               double missed, FactoredGaussian& belief) {
  if (shares.empty()) return true;
  if (measures_positions_ && position_steps::update(scan, shares, missed, belief)) return true;
  if (shares.size() == 1 && missed == 0) {
    update(scan, shares.front().row, belief);
    return true;
  }
  double total = missed;
  for (const RowShare& each : shares) total += each.share;
  children_.resize(std::max(children_.size(), shares.size() + 1));
  std::size_t count = 0;
  const auto add_child = [&](double weight) -> FactoredGaussian& {
    children_[count].weight = weight / total;
    return children_[count++].belief = belief;
  };
  if (missed > 0) add_child(missed);
  for (const auto& [row, share] : shares) update(scan, row, add_child(share));
  moments(std::span(children_).first(count), merged_);
  belief.mean = merged_.mean;
  return factor_of(merged_.covariance, belief.factor);
}

void Kinematics::set(const Estimate& estimate, FactoredGaussian& belief) const {
  if (measures_positions_ && belief.mean.size() == states() && estimate.mean.allFinite() &&
      position_steps::set(estimate, belief))
    return;
  belief = factored_prior(estimate, states(), 0);
}

void Kinematics::start(const FactoredScan& scan, int row, FactoredGaussian& belief) {
  if (measures_positions_) {
    const int m = measured();
    belief.mean = unmeasured_.mean;
    belief.factor = scan.scales[row] * unmeasured_.factor;
    for (int j = 0; j < m; ++j) {
      belief.mean[j] = scan.positions(j, row);
      for (int i = j; i < m; ++i) belief.factor(i, j) = scan.noises(i, row * m + j);
    }
    return;
  }
  belief.mean = unmeasured_.mean + inverse_.lazyProduct(scan.positions.col(row));
  belief.factor = scan.scales[row] * unmeasured_.factor;
  // Square, since that size is unrolled.
  columns_.setZero(states(), states());
  columns_.leftCols(measured()) = inverse_.lazyProduct(scan.noise(row));
  widen_factor(columns_, belief.factor);
}

void Kinematics::moments(std::span<const TrackHypothesis> parts, Estimate& estimate) {
  const auto describe = [&](const FactoredGaussian& belief, Estimate& described) {
    if (measures_positions_ && states() <= most_scalar_states &&
        position_steps::describe(belief, described))
      return;
    estimate_of(belief, described);
  };
  if (parts.size() == 1) return describe(parts.front().belief, estimate);
  const int n = states();
  // About the first mean, so that a far origin rounds nothing away.
  const Eigen::VectorXd& origin = parts.front().belief.mean;
  estimate.mean.setZero(n);
  for (const auto& [weight, belief] : parts) estimate.mean += weight * (belief.mean - origin);
  estimate.mean += origin;
  estimate.covariance.setZero(n, n);
  for (const auto& [weight, belief] : parts) {
    describe(belief, part_);
    for (int j = 0; j < n; ++j) {
      const double offset = belief.mean[j] - estimate.mean[j];
      for (int i = 0; i < n; ++i) {
        estimate.covariance(i, j) +=
            weight * (part_.covariance(i, j) + (belief.mean[i] - estimate.mean[i]) * offset);
      }
    }
  }
}

}  // namespace credent
