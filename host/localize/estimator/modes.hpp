#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "credent/localize/scan.hpp"

namespace credent {

/// Particles of equal weight that stand for a whole cloud, as rows of x, y and heading.
inline constexpr int sample_size = 1024;
using PoseSample = Eigen::MatrixXf;

struct Mode {
  double weight = 1;
  Pose mean;
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
};

/// The bins over x, y and heading that a sample occupies. Nothing allocates after construction.
class PoseBins {
 public:
  PoseBins();

  /// How many bins of this size the whole cloud occupies, by Chao's (1984) estimate from those that
  /// the sample hits once and twice.
  [[nodiscard]] double occupied(const PoseSample& sample, double side, double angle);

  /// Replaces `modes` by the groups of bins that touch, heaviest first. Bins are widened while the
  /// sample is too thin to fill them, which would break one wide mode into many.
  void find_modes(const PoseSample& sample, double side, std::vector<Mode>& modes);

  /// After `find_modes`: copies rows of the sample into the first columns of `levelled`, so that
  /// all modes but the very lightest get equally many.
  void level(const PoseSample& sample, Eigen::MatrixXf& levelled) const;

  static constexpr int most_modes = 256;

 private:
  struct Bin {
    std::uint64_t key = 0;
    int count = 0;
    int group = 0;
  };

  /// Of poses and their products, taken about the first.
  struct Sums {
    Pose first;
    int count = 0;
    double of[9] = {};

    void add(double x, double y, double heading);
    [[nodiscard]] Mode mode() const;
  };

  /// Gives up, and returns false, past `most` bins.
  bool fill(const PoseSample& sample, double side, int sectors, int most);
  /// Returns how many groups there are.
  int join_neighbours(int sectors);

  std::vector<Bin> bins_;
  std::vector<std::int16_t> slots_;
  std::vector<std::int16_t> bin_of_;
  std::vector<int> order_;
  std::vector<Sums> sums_;
};

}  // namespace credent
