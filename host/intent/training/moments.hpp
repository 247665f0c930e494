#pragma once

// Learning one `NodeDensity` from weighted points. A point holds the numbers of the continuous
// parents, and then those of a continuous node itself, which may be missing.

#include <Eigen/Core>
#include <span>
#include <unordered_map>
#include <vector>

#include "credent/intent/network.hpp"
#include "host/intent/exact/block_density.hpp"

namespace credent::training {

/// The mean and variance of each number over all points of some parameters.
struct PointScale {
  Eigen::VectorXd centre;
  Eigen::VectorXd variance;
  /// How many of the numbers are those of continuous parents.
  int inputs = 0;
};

/// Complete points wait until they fill a block, so call `finish` before asking for results.
class DensityMoments {
 public:
  enum class Sharing {
    /// Among the components, without a look at the density.
    evenly,
    /// By their probabilities at the point.
    by_density,
    /// The same, and `log_likelihood` is kept.
    scored,
  };

  /// `density` and `scale` must outlive it. The result is to have `diagonal` covariances or not.
  DensityMoments(const NodeDensity& density, const PointScale& scale, bool diagonal,
                 Sharing sharing);

  /// For a point without missing numbers.
  void add(std::span<const double> point, double weight) {
    if (lines_.empty()) prepare();
    double* cell = lines_.data() + held_;
    *cell = weight;
    for (const double number : point) *(cell += exact::point_block) = number;
    if (++held_ == exact::point_block) add_block();
  }
  void add_incomplete(std::span<const double> point, double weight);
  void finish();
  void merge(const DensityMoments& other);

  [[nodiscard]] double count() const;
  /// The weighted sum of ln of the density at the points, given their inputs.
  [[nodiscard]] double log_likelihood() const { return log_likelihood_; }
  /// The density that explains the points best. Without any, it is the one that they were shared
  /// by.
  [[nodiscard]] NodeDensity maximise(double variance_floor) const;

 private:
  /// Of a component, given a pattern of missing numbers.
  struct Completion {
    double log_height;
    /// With the known numbers first.
    Eigen::VectorXd mean;
    Eigen::MatrixXd factor;
    /// The covariance of the missing ones, in the order of the mixture and zero elsewhere.
    Eigen::MatrixXd spread;
  };

  struct Pattern {
    /// The known numbers, and then the missing ones.
    std::vector<int> order;
    int known;
    std::vector<Completion> components;
  };

  [[nodiscard]] int components() const { return static_cast<int>(sums_.size()); }
  [[nodiscard]] bool evaluates() const {
    return sharing_ == Sharing::scored || (sharing_ == Sharing::by_density && components() > 1);
  }
  [[nodiscard]] Eigen::Map<Eigen::ArrayXd> line(Eigen::Index number, int count);
  void prepare();
  void add_block();
  /// Turns the lines from `terms` on into the components' shares of the block's points.
  void share_block(int count, Eigen::Index terms);
  /// Of the numbers that the mixture is over, of which NaN are missing.
  [[nodiscard]] const Pattern& pattern_of(const Eigen::VectorXd& target);

  const NodeDensity* density_;
  const PointScale* scale_;
  bool diagonal_;
  Sharing sharing_;
  /// For each component Σ w (1, z)(1, z)ᵀ, its lower triangle, with z the point less the centre.
  std::vector<Eigen::MatrixXd> sums_;
  double log_likelihood_ = 0;

  // From the first point until `finish`.

  /// As in `exact::PointLoops`: the weights, the points, and room to work.
  std::vector<double> lines_;
  int held_ = 0;
  exact::BlockDensity mixture_;
  /// Over the inputs of a joint density.
  exact::BlockDensity marginal_;
  std::unordered_map<std::vector<bool>, Pattern> patterns_;
};

}  // namespace credent::training
