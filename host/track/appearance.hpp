#pragma once

// What attributes say about which detection is whose.
//
// A target's readings a have the density b(a)·k(a) / Z, where b is that of all detections, k falls
// with the distance from the target's own value, and Z is the mean of k over recent detections. The
// likelihood ratio k / Z then needs no model of b, and is 1 for an attribute that all share.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "credent/track/track_model.hpp"
#include "host/track/scan.hpp"

namespace credent {

/// What one track remembers.
struct Appearance {
  /// The mean reading: numbers, the roots of a histogram's shares, or the shares of classes.
  Eigen::VectorXd values;
  /// Of each attribute.
  Eigen::VectorXd readings;
};

class AppearanceModel {
 public:
  /// Throws InvalidArgument, naming the attribute.
  explicit AppearanceModel(const std::vector<TrackAttribute>& attributes);

  [[nodiscard]] bool empty() const { return parts_.empty(); }

  /// Takes a scan of `count` detections, to which the rest refers. Throws InvalidArgument.
  void read(const Eigen::MatrixXd& attributes, Eigen::Index count);
  /// Chooses the track for `log_ratio`.
  void compare_with(const Appearance& track);
  [[nodiscard]] double log_ratio(int row) const;

  void clear(Appearance& track) const;
  void update(std::span<const RowShare> rows, Appearance& track);
  /// Learns the noise from a row that is the track's, before `update`.
  void learn(int row, const Appearance& track);
  /// Adds some of the scan to the recent detections.
  void remember();

  void describe(const Appearance& track, Eigen::VectorXd& attributes) const;

 private:
  using Values = Eigen::Ref<const Eigen::VectorXd>;

  struct Part {
    TrackAttribute attribute;
    int first = 0;
    /// A ring of readings, and how many have entered it.
    Eigen::MatrixXd recent;
    Eigen::Index entered = 0;
    /// The mean squared distance of a reading from its target's value, over that many.
    double learned = 0;
    double lessons = 0;
    /// For the chosen track: k = exp(−sharpness · distance²), and Z, or 0 if it says nothing.
    double sharpness = 0;
    double normaliser = 0;
  };

  [[nodiscard]] bool observed(const Part& part, int row) const;
  [[nodiscard]] Values reading(const Part& part, int row) const;
  [[nodiscard]] static double noise_variance(const Part& part);
  [[nodiscard]] static double affinity(const Part& part, const Values& own, const Values& reading);

  std::vector<Part> parts_;
  int size_ = 0;
  /// A column for each detection, in the form of `Appearance::values`; NaN first where unobserved.
  Eigen::MatrixXd scan_;
  const Appearance* chosen_ = nullptr;
  Eigen::VectorXd change_;
};

}  // namespace credent
