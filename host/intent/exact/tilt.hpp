#pragma once

// A Gaussian times a bounded function of some of its numbers, replaced by the Gaussian of the same
// mass, mean and covariance.

#include <functional>
#include <span>
#include <vector>

#include "host/intent/exact/gaussian_sum.hpp"

namespace credent::exact {

class Tilt {
 public:
  /// Up to this many unknown numbers the integrals are sums over a grid, which is refined until
  /// they settle. Beyond it they are sums over quasi-random points, and good to about three digits.
  static constexpr int most_on_grid = 3;

  /// Adds the logarithm of the function to `logs`, at a block of points as in `PointLoops` with a
  /// line for every dimension of the component.
  using LogFactor = std::function<void(const double* points, int count, double* logs)>;

  /// `coarse` is as in `InferenceOptions`.
  explicit Tilt(int dimension = 0, bool coarse = false);

  /// `unknown` lists the dimensions on which the factor depends and that have a variance.
  /// `finest` is the least deviation of the Gaussians that the factor is made of.
  void apply(const Component& component, std::span<const int> unknown, double finest,
             const LogFactor& log_factor);

 private:
  struct Problem {
    const Component& component;
    std::span<const int> unknown;
    const LogFactor& log_factor;
  };

  void start_sums();
  /// Of the point that has been written to `z_` at position `held_`.
  void add_point(const Problem& problem, double log_weight);
  void add_block(const Problem& problem);
  [[nodiscard]] double finish_sums(const Problem& problem);
  [[nodiscard]] double sum_grid(const Problem& problem, int reach, double step);
  [[nodiscard]] double sum_grids(const Problem& problem, double finest);
  [[nodiscard]] double sum_scattered(const Problem& problem);

  double settled_;
  int scattered_points_;
  /// The Cholesky factor of the unknown numbers' covariance.
  std::vector<double> factor_;
  /// A block of points in its units and in their own, and ln of their weights.
  std::vector<double> z_;
  std::vector<double> points_;
  std::vector<double> logs_;
  int held_ = 0;
  /// Σ (1, z)(1, z)ᵀ in units of e^`peak_`; finally with the mean and covariance in their places.
  std::vector<double> sums_;
  std::vector<double> coarser_;
  double peak_ = 0;
  /// The covariance of every number with z.
  std::vector<double> links_;
};

}  // namespace credent::exact
