#include "host/track/gating.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "credent/core/error.hpp"
#include "kernels/body/pair_gate.hpp"

namespace credent {
namespace {

template <class Mean, class Root>
void append_record(const Mean& mean, const Root& root, std::vector<double>& records) {
  const auto size = static_cast<int>(mean.size());
  const std::size_t start = records.size();
  records.resize(start + kernels::gate_fields(size));
  for (int i = 0; i < size; ++i) {
    records[start + i] = mean[i];
    double* row = &records[start + size + kernels::triangle(i)];
    for (Eigen::Index k = 0; k < root.cols(); ++k) {
      // Most roots are triangular or diagonal.
      const double entry = root(i, k);
      for (int j = 0; entry != 0 && j <= i; ++j) row[j] += entry * root(j, k);
    }
  }
}

template <class T>
kernels::Buffer<T>& with_room(std::optional<kernels::Buffer<T>>& buffer, kernels::Device& device,
                              std::size_t size) {
  if (!buffer || buffer->size() < size) buffer.emplace(device, size + size / 2);
  return *buffer;
}

}  // namespace

PairGate::PairGate(Context& context, int dimension, double limit, std::optional<int> least_launch)
    : device_(&context.device()),
      dimension_(dimension),
      limit_(limit),
      least_launch_(least_launch.value_or(context.device_kind() == "cpu" ? 256 : 8192)) {}

void PairGate::clear() {
  predictions_.clear();
  detections_.clear();
}

void PairGate::add_prediction(const Eigen::Ref<const Eigen::VectorXd>& mean,
                              const Eigen::Ref<const Eigen::MatrixXd>& root) {
  append_record(mean, root, predictions_);
}

void PairGate::add_detection(const Eigen::Ref<const Eigen::VectorXd>& mean,
                             const Eigen::Ref<const Eigen::MatrixXd>& root) {
  append_record(mean, root, detections_);
}

const std::vector<GateHit>& PairGate::find() {
  hits_.clear();
  select_pairs();
  examined_ = std::ssize(detection_of_);
  examined_ < least_launch_ ? examine_in_place() : examine_on_device();
  return hits_;
}

// Along any axis, a pair in the gate is at most √(limit · (a + b)) ≤ √(limit · a) + √(limit · b)
// apart, for its two variances a and b.
void PairGate::box_of(const double* record, double* box) const {
  for (int k = 0; k < dimension_; ++k) {
    const double variance = record[dimension_ + kernels::triangle(k) + k];
    const double reach = std::isinf(limit_) ? limit_ : std::sqrt(limit_ * variance);
    box[k] = record[k] - reach;
    box[dimension_ + k] = record[k] + reach;
  }
}

// By Gershgorin, a covariance is at most the diagonal matrix whose entries are each variance times
// the sum of the absolute correlations in its row.
void PairGate::outline(const double* record, int column) {
  const double* lower = record + dimension_;
  double deviations[kernels::most_gated_entries];
  double* variances = &outlines_(dimension_, column);
  for (int i = 0; i < dimension_; ++i) {
    outlines_(i, column) = record[i];
    variances[i] = lower[kernels::triangle(i) + i];
    deviations[i] = std::sqrt(variances[i]);
    for (int j = 0; j < i; ++j) {
      const double entry = std::abs(lower[kernels::triangle(i) + j]);
      if (entry == 0) continue;
      variances[i] += entry * deviations[i] / deviations[j];
      variances[j] += entry * deviations[j] / deviations[i];
    }
  }
}

void PairGate::sift(const double* prediction) {
  const auto first = detection_of_.begin() + std::ssize(prediction_of_);
  if (first == detection_of_.end()) return;
  outline(prediction, 0);
  const auto means = outlines_.topRows(dimension_).array();
  const auto variances = outlines_.bottomRows(dimension_).array();
  const auto is_outside = [&](int d) {
    return ((means.col(d + 1) - means.col(0)).square() / (variances.col(d + 1) + variances.col(0)))
               .sum() > 1.001 * limit_;
  };
  detection_of_.erase(std::remove_if(first, detection_of_.end(), is_outside), detection_of_.end());
}

void PairGate::select_pairs() {
  const std::size_t fields = kernels::gate_fields(dimension_);
  const std::size_t corners = 2 * static_cast<std::size_t>(dimension_);
  const auto predictions = static_cast<int>(predictions_.size() / fields);
  const auto detections = static_cast<int>(detections_.size() / fields);
  boxes_.resize(corners * detections);
  for (int d = 0; d < detections; ++d) box_of(&detections_[fields * d], &boxes_[corners * d]);
  index_.build(boxes_, dimension_, predictions);
  // In many dimensions an ellipsoid fills little of its box.
  const bool sifts = dimension_ > 4;
  outlines_.resize(sifts ? 2 * dimension_ : 0, detections + 1);
  for (int d = 0; sifts && d < detections; ++d) outline(&detections_[fields * d], d + 1);

  prediction_of_.clear();
  detection_of_.clear();
  for (int p = 0; p < predictions; ++p) {
    double box[2 * kernels::most_gated_entries];
    box_of(&predictions_[fields * p], box);
    index_.find(box, detection_of_);
    if (sifts) sift(&predictions_[fields * p]);
    while (prediction_of_.size() < detection_of_.size()) prediction_of_.push_back(p);
    if (std::ssize(detection_of_) <= most_examined_pairs) continue;
    throw InvalidArgument(fmt::format(
        "more than {} pairs of a track and a detection lie close together; check that the noise "
        "and the speed are in the detections' units",
        most_examined_pairs));
  }
}

void PairGate::examine_in_place() {
  const std::size_t fields = kernels::gate_fields(dimension_);
  for (std::int64_t i = 0; i < examined_; ++i) {
    const double* predicted = &predictions_[fields * prediction_of_[i]];
    const double* detected = &detections_[fields * detection_of_[i]];
    double log_determinant = 0;
    double product = 1;
    const double distance = kernels::pair_distance<double, kernels::most_gated_entries>(
        dimension_, [=](int field) { return predicted[field]; },
        [=](int field) { return detected[field]; },
        [&](double variance) {
          // Sixteen such factors stay in range.
          if (variance > 1e-18 && variance < 1e18) {
            product *= variance;
          } else {
            log_determinant += std::log(variance);
          }
        });
    if (!(distance < limit_ && std::isfinite(log_determinant))) continue;
    log_determinant += std::log(product);
    hits_.push_back({prediction_of_[i], detection_of_[i],
                     kernels::pair_log_likelihood(dimension_, distance, log_determinant)});
  }
}

void PairGate::examine_on_device() {
  const std::int64_t count = kernels::padded(examined_);
  prediction_of_.resize(count, 0);
  detection_of_.resize(count, 0);
  results_.resize(2 * count);
  auto& indices = with_room(indices_, *device_, 2 * count);
  indices.upload(prediction_of_);
  indices.upload(detection_of_, count);
  const std::size_t detections_at = results_.size() + predictions_.size();
  auto& numbers = with_room(numbers_, *device_, detections_at + detections_.size());
  numbers.upload(predictions_, results_.size());
  numbers.upload(detections_, detections_at);
  device_->run(kernels::GatePairs<double>{
      numbers.data() + results_.size(), numbers.data() + detections_at, dimension_, indices.data(),
      indices.data() + count, count, numbers.data(), numbers.data() + count});
  numbers.download(results_);
  for (std::int64_t i = 0; i < examined_; ++i) {
    // Rounding can make a nearly singular covariance indefinite.
    if (!(results_[i] >= 0 && results_[i] < limit_)) continue;
    hits_.push_back({prediction_of_[i], detection_of_[i], results_[count + i]});
  }
}

}  // namespace credent
