#pragma once

// Densities and gates at one point, in logarithms and without allocation.

#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent::exact {

inline constexpr double log_root_two_pi = 0.91893853320467274178;

class PointDensities {
 public:
  /// With room for the largest mixture of `network`.
  explicit PointDensities(const Network& network);

  /// The weight of one component times its density at `point`, over as many leading dimensions as
  /// that has. NaN are marginalised.
  [[nodiscard]] double component(const GaussianMixture& mixture, int k,
                                 std::span<const double> point);
  /// The sum of that over the components.
  [[nodiscard]] double mixture(const GaussianMixture& mixture, std::span<const double> point);
  /// The density of y, of which NaN are missing, given all of x.
  [[nodiscard]] double conditional(const NodeDensity& density, std::span<const double> x,
                                   std::span<const double> y);
  /// P(`state` | row, x) of a gate with `states` states.
  [[nodiscard]] double gate(const NodeParameters& parameters, std::int64_t row, int states,
                            int state, std::span<const double> x);

 private:
  std::vector<double> point_;
  std::vector<double> residuals_;
  std::vector<double> factor_;
  std::vector<int> present_;
};

/// Overwrites the lower triangle of a symmetric matrix with its Cholesky factor. A pivot that
/// rounding has used up is replaced by the size of that rounding.
void factorise(double* matrix, int size);

}  // namespace credent::exact
