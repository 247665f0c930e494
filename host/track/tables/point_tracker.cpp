#include "host/track/tables/point_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"

namespace credent::tracking {

PointTracker::PointTracker(Context& context, const PointTrackOptions& options, int dimension,
                           std::vector<TrackAttribute> attributes)
    : context_(context),
      options_(options),
      dimension_(dimension),
      attributes_(std::move(attributes)),
      noise_(options.noise),
      interval_(options.period.value_or(1)) {
  start_over();
}

const std::vector<Track>& PointTracker::step(double time, Detections detections,
                                             Eigen::MatrixXd deviations) {
  constexpr std::size_t most_held = 20;
  Scan scan{time, std::move(detections), std::move(deviations)};
  for (const double deviation : scan.deviations.reshaped()) {
    if (deviation <= 0) {
      throw InvalidArgument(fmt::format("the deviation {} is not positive", deviation));
    }
  }
  const bool was_guessing = !noise();
  learn(scan);
  if (!is_settled_ && ((was_guessing && noise()) || std::abs(std::log2(speed() / speed_)) > 0.5)) {
    start_over();
  }
  feed(scan);
  if (is_settled_) return tracker_->tracks();

  const bool may_report = noise() || scale_.is_exhausted();
  is_settled_ = may_report && !tracker_->tracks().empty();
  held_.push_back(std::move(scan));
  if (held_.size() > most_held) held_.pop_front();
  if (is_settled_) held_.clear();
  return may_report ? tracker_->tracks() : none_;
}

void PointTracker::learn(const Scan& scan) {
  constexpr std::size_t most_intervals = 100;
  if (last_time_ && !options_.period && intervals_.size() < most_intervals) {
    const double elapsed = scan.time - *last_time_;
    intervals_.insert(std::ranges::upper_bound(intervals_, elapsed), elapsed);
    interval_ = intervals_[intervals_.size() / 2];
  }
  last_time_ = scan.time;
  if (noise_) return;
  std::vector<double> given;
  for (const double deviation : scan.deviations.reshaped()) {
    if (deviation > 0) given.push_back(deviation);
  }
  if (given.empty()) return scale_.see(scan.time, scan.detections.positions);
  std::ranges::sort(given);
  noise_ = given[given.size() / 2];
}

void PointTracker::start_over() {
  speed_ = speed();
  TrackModel model =
      constant_velocity_model(dimension_, noise().value_or(1), acceleration(), speed_);
  model.attributes = attributes_;
  model.motion = [this, unit = constant_velocity_model(dimension_, 1, 1, 1).motion](
                     double elapsed, Eigen::MatrixXd& transition, Eigen::MatrixXd& covariance) {
    unit(elapsed, transition, covariance);
    covariance *= acceleration() * acceleration();
  };
  tracker_ = std::make_unique<Tracker>(context_, model, options_.tracker);
  for (Scan& scan : held_) feed(scan);
}

void PointTracker::feed(Scan& scan) {
  if (!options_.noise || scan.deviations.size() > 0) {
    const Eigen::Index count = scan.detections.positions.rows();
    Eigen::MatrixXd& blocks = scan.detections.covariances;
    blocks.setZero(dimension_, dimension_ * count);
    for (Eigen::Index i = 0; i < count; ++i) {
      for (int k = 0; k < dimension_; ++k) {
        const bool has_own = scan.deviations.size() > 0 && !std::isnan(scan.deviations(i, k));
        const double deviation = has_own ? scan.deviations(i, k) : noise().value_or(1);
        blocks(k, i * dimension_ + k) = deviation * deviation;
      }
    }
  }
  tracker_->step(scan.time, scan.detections);
}

// The table's own, unless that is less than one scan or more than five.
double PointTracker::unit_of_time() const { return std::clamp(1.0, interval_, 5 * interval_); }

double PointTracker::acceleration() const {
  return options_.acceleration.value_or(noise().value_or(1) / std::pow(unit_of_time(), 1.5));
}

double PointTracker::speed() const {
  return options_.speed.value_or(
      std::max(10 * noise().value_or(1) / unit_of_time(), scale_.speed()));
}

}  // namespace credent::tracking
