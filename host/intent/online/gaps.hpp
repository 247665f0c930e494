#pragma once

// Carries a belief over a stretch without measurements, in time that grows with its logarithm.

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

namespace credent::online {

/// Beliefs go forward in time, and likelihoods backward.
enum class Direction { forward, backward };

/// The longest gap, in slices: every whole number up to it is a double.
inline constexpr int gap_bits = 53;

/// The powers of a transition matrix. Only construction allocates.
class MatrixPowers {
 public:
  explicit MatrixPowers(int size);

  /// To be filled before the first `apply`: entry (i, j) is the probability of j after i.
  [[nodiscard]] Eigen::MatrixXd& base() { return squares_[0]; }
  /// `count` is below 2^`gap_bits`.
  void apply(std::uint64_t count, Direction direction, Eigen::Ref<Eigen::VectorXd> values);

 private:
  std::vector<Eigen::MatrixXd> squares_;
  int known_ = 1;
  Eigen::VectorXd product_;
};

/// exp(Q t) for the rates Q of one node, as a power of exp(Q h) and a short series of terms that
/// are all positive.
class RateFlow {
 public:
  RateFlow(std::span<const double> rates, int size);

  /// Moves every line of `joint` along the axis whose states lie `stride` apart.
  void apply(double seconds, Direction direction, std::span<double> joint, std::int64_t stride);

 private:
  /// For the time in which `events` jumps are expected, at most one.
  void apply_series(double events, Direction direction, Eigen::Ref<Eigen::VectorXd> values);

  /// Of the state that is left the fastest.
  double rate_;
  /// I + Q / `rate_`.
  Eigen::MatrixXd jump_;
  MatrixPowers powers_;
  Eigen::VectorXd line_;
  Eigen::VectorXd term_;
  Eigen::VectorXd product_;
};

}  // namespace credent::online
