#pragma once

// The detections near each predicted measurement, with their likelihoods.

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <vector>

#include "credent/kernels/context.hpp"
#include "host/track/box_index.hpp"
#include "kernels/device.hpp"

namespace credent {

/// About 1.5 GB in a tracker.
inline constexpr std::int64_t most_examined_pairs = 1 << 24;

struct GateHit {
  int prediction;
  int detection;
  double log_likelihood;
};

/// Boxes around the gates select the pairs to examine. Many go to the kernel, and few are computed
/// in place with the same arithmetic.
class PairGate {
 public:
  /// `limit` is the largest squared Mahalanobis distance. `least_launch` overrides the number of
  /// pairs from which the kernel pays on the context's device.
  PairGate(Context& context, int dimension, double limit, std::optional<int> least_launch = {});

  void clear();
  /// Both take the covariance as `root` · `root`ᵀ.
  void add_prediction(const Eigen::Ref<const Eigen::VectorXd>& mean,
                      const Eigen::Ref<const Eigen::MatrixXd>& root);
  void add_detection(const Eigen::Ref<const Eigen::VectorXd>& mean,
                     const Eigen::Ref<const Eigen::MatrixXd>& root);

  /// The pairs in the gate, by prediction. Throws InvalidArgument beyond `most_examined_pairs`.
  const std::vector<GateHit>& find();
  [[nodiscard]] std::int64_t examined() const { return examined_; }

 private:
  void box_of(const double* record, double* box) const;
  /// Sets a column of `outlines_`.
  void outline(const double* record, int column);
  /// Takes from the detections just found for a prediction those that cannot be in its gate.
  void sift(const double* prediction);
  void select_pairs();
  void examine_in_place();
  void examine_on_device();

  kernels::Device* device_;
  int dimension_;
  double limit_;
  int least_launch_;
  std::vector<double> predictions_;
  std::vector<double> detections_;
  std::vector<double> boxes_;
  BoxIndex index_;
  /// A mean, and the diagonal of a matrix above the covariance: of one prediction, and then of each
  /// detection.
  Eigen::MatrixXd outlines_;
  std::vector<std::int32_t> prediction_of_;
  std::vector<std::int32_t> detection_of_;
  std::int64_t examined_ = 0;
  std::optional<kernels::Buffer<double>> numbers_;
  std::optional<kernels::Buffer<std::int32_t>> indices_;
  std::vector<double> results_;
  std::vector<GateHit> hits_;
};

}  // namespace credent
